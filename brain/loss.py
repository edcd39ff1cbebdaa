"""The loss: how far the Q-values are from what Bellman's equation asks of them. Edit it freely."""

import math

from brain import values
from brain.backend.tensorflow import tf
from brain.replay import Batch


def q_learning_loss(
    q_values: tf.Tensor,
    next_q_values: tf.Tensor,
    next_q_to_choose_by: tf.Tensor,
    batch: Batch,
    stretched: bool = False,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the mean squared error of Q-learning (Mnih et al. 2015), and each row's error.

    Q-values are (batch, actions), and the batch's columns are (batch,). Plain DQN chooses the
    next action by `next_q_values` themselves, and Double DQN (van Hasselt et al. 2016) by the
    online network.
    """
    for table in (next_q_values, next_q_to_choose_by):
        table.shape.assert_is_compatible_with(q_values.shape)
    for column in (batch.actions, batch.rewards, batch.discounts, batch.weights):
        q_values.shape[:1].assert_is_compatible_with(column.shape)

    next_actions = tf.argmax(tf.where(batch.next_legal, next_q_to_choose_by, -math.inf), axis=1)
    targets = batch.rewards + batch.discounts * value_of(next_actions, next_q_values)
    predicted = value_of(batch.actions, q_values)
    errors = tf.stop_gradient(targets) - predicted
    if stretched:  # an error in a very large value counts by its share of that value
        errors /= tf.stop_gradient(values.slope_at(predicted))
    return tf.reduce_mean(batch.weights * tf.square(errors)), errors


def value_of(actions: tf.Tensor, q_values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(q_values * tf.one_hot(actions, q_values.shape[1]), axis=1)
