//! A text's meaning, as a vector of length 1.

use ndarray::Array1;

/// Of length one, so that a dot product is a cosine.
pub type Vector = Array1<f32>;

pub fn unit(vector: Vector) -> Vector {
    let length = vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE);
    vector / length
}
