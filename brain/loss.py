"""The loss: how far the Q-values are from what Bellman's equation asks of them. Edit it freely."""

import math

from brain import values
from brain.backend.tensorflow import tf
from brain.replay import Batch

IMITATION = 0.01  # its weight, beside that of Q-learning
MARGIN, DOUBT = 0.02, 0.25  # in the unit of the rewards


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
    targets = tf.maximum(targets, batch.shown_returns)  # what a teacher got can be had
    predicted = value_of(batch.actions, q_values)
    errors = tf.stop_gradient(targets) - predicted
    if stretched:  # an error in a very large value counts by its share of that value
        errors /= tf.stop_gradient(values.slope_at(predicted))
    return tf.reduce_mean(batch.weights * tf.square(errors)), errors


def imitation_loss(q_values: tf.Tensor, batch: Batch) -> tf.Tensor:
    """In a teacher's rows, make the teacher's action the best, unless the brain expects far more.

    Without it the other actions, which the teacher never tried there, would seem just as good.
    """
    is_worth_it = batch.shown_returns > tf.reduce_max(q_values, axis=1) - DOUBT
    surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(batch.actions, q_values / MARGIN)
    return IMITATION * tf.reduce_mean(tf.where(is_worth_it, surprise, 0.0))


def value_of(actions: tf.Tensor, q_values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(q_values * tf.one_hot(actions, q_values.shape[1]), axis=1)
