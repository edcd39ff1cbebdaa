"""Adam (Kingma and Ba 2015), by TensorFlow's fused operation: Keras's takes a dozen per weight."""

from collections.abc import Sequence

from brain.backend import keras, tf

BETA_1, BETA_2 = 0.9, 0.999


class Adam:
    def __init__(self, weights: Sequence[keras.Variable], epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self._means = [tf.Variable(tf.zeros(weight.shape)) for weight in weights]
        self._squares = [tf.Variable(tf.zeros(weight.shape)) for weight in weights]
        self._steps = tf.Variable(0, dtype=tf.int64)
        self.variables = [self._steps, *self._means, *self._squares]

    def apply(self, gradients: Sequence[tf.Tensor], rate: tf.Tensor) -> None:
        steps = tf.cast(self._steps.assign_add(1), tf.float32)
        powers = {"beta1_power": BETA_1**steps, "beta2_power": BETA_2**steps}
        slots = zip(self._weights, self._means, self._squares, gradients, strict=True)
        for weight, mean, square, gradient in slots:
            tf.raw_ops.ResourceApplyAdam(
                var=weight.value.handle,
                m=mean.handle,
                v=square.handle,
                grad=gradient,
                lr=rate,
                beta1=BETA_1,
                beta2=BETA_2,
                epsilon=self._epsilon,
                **powers,
            )
            if weight.constraint:
                weight.assign(weight.constraint(weight))
