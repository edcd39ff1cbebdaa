"""The loss: how far the Q-values are from what Bellman's equation asks of them. Edit it freely."""

from brain.backend.tensorflow import tf


def q_learning_loss(
    q_values: tf.Tensor,
    actions: tf.Tensor,
    rewards: tf.Tensor,
    discounts: tf.Tensor,
    next_q_values: tf.Tensor,
    next_q_to_choose_by: tf.Tensor,
    weights: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the mean squared error of Q-learning (Mnih et al. 2015), and each row's error.

    Q-values are (batch, actions); the rest are (batch,). A row's reward is the discounted sum
    of its n steps. Its discount is gamma**n, or 0 if the game ended within them.

    Plain DQN chooses the next action by `next_q_values` themselves. Double DQN (van Hasselt et
    al. 2016) chooses by the online network. `weights` are 1 except in prioritized replay.
    """
    for table in (next_q_values, next_q_to_choose_by):
        table.shape.assert_is_compatible_with(q_values.shape)
    for column in (actions, rewards, discounts, weights):
        column.shape.assert_is_compatible_with(q_values.shape[:1])

    next_actions = tf.argmax(next_q_to_choose_by, axis=1)
    targets = rewards + discounts * value_of(next_actions, next_q_values)
    errors = tf.stop_gradient(targets) - value_of(actions, q_values)
    return tf.reduce_mean(weights * tf.square(errors)), errors


def value_of(actions: tf.Tensor, q_values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(q_values * tf.one_hot(actions, q_values.shape[1]), axis=1)
