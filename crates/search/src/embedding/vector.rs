//! Embedding vectors.

use ndarray::Array1;

/// An embedding, normalised to length 1 so that a dot product is the cosine similarity.
pub type Vector = Array1<f32>;

pub fn unit(vector: Vector) -> Vector {
    let length = vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE);
    vector / length
}
