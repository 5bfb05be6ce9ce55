//! The BERT encoder, which RoBERTa and XLM-RoBERTa share.
//!
//! Texts are concatenated in one matrix, one row per token, so none needs padding.

use std::ops::Range;
use std::path::Path;

use ndarray::{Array1, Array2, Axis, s};

use super::layout::Layout;
use super::vector::{Vector, unit};
use super::weights::{WEIGHTS_FILE, Weights};

const WORDS: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";
const SEGMENTS: &str = "embeddings.token_type_embeddings.weight";

pub struct Encoder {
    weights: Weights,
    width: usize,
    heads: usize,
    first_position: usize,
    takes_first_token: bool,
    input_norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

struct Linear {
    weight: Array2<f32>,
    bias: Array1<f32>,
}

struct Norm {
    scale: Array1<f32>,
    shift: Array1<f32>,
    epsilon: f32,
}

impl Encoder {
    pub fn load(folder: &Path, layout: &Layout) -> Result<Self, String> {
        let weights = Weights::open(&folder.join(WEIGHTS_FILE))?;
        let width = layout.width;
        let linear = |name: String, shape: (usize, usize)| -> Result<Linear, String> {
            Ok(Linear {
                weight: weights.matrix(&format!("{name}.weight"), shape)?,
                bias: weights.row(&format!("{name}.bias"), 0, shape.0)?,
            })
        };
        let norm = |name: String| -> Result<Norm, String> {
            let part = |part: &str| weights.row(&format!("{name}.LayerNorm.{part}"), 0, width);
            Ok(Norm { scale: part("weight")?, shift: part("bias")?, epsilon: layout.epsilon })
        };
        let layer = |number: usize| -> Result<Layer, String> {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let wide = weights.shape(&name("intermediate.dense.weight"))?.0;
            Ok(Layer {
                query: linear(name("attention.self.query"), (width, width))?,
                key: linear(name("attention.self.key"), (width, width))?,
                value: linear(name("attention.self.value"), (width, width))?,
                attended: linear(name("attention.output.dense"), (width, width))?,
                attended_norm: norm(name("attention.output"))?,
                widen: linear(name("intermediate.dense"), (wide, width))?,
                narrow: linear(name("output.dense"), (width, wide))?,
                output_norm: norm(name("output"))?,
            })
        };
        Ok(Self {
            layers: (0..layout.layers).map(layer).collect::<Result<_, _>>()?,
            input_norm: norm("embeddings".to_owned())?,
            heads: layout.heads,
            first_position: layout.first_position,
            takes_first_token: layout.takes_first_token,
            width,
            weights,
        })
    }

    pub fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Vector>, String> {
        let mut states = Array2::zeros((0, self.width));
        let mut spans = Vec::new();
        let segment = self.weights.row(SEGMENTS, 0, self.width)?;
        for tokens in texts {
            spans.push(states.nrows()..states.nrows() + tokens.len());
            for (position, &token) in (self.first_position..).zip(tokens) {
                let word = self.weights.row(WORDS, token as usize, self.width)?;
                let row = word + self.weights.row(POSITIONS, position, self.width)? + &segment;
                states.push_row(row.view()).map_err(|error| error.to_string())?;
            }
        }
        let mut states = self.input_norm.apply(states);
        for (number, layer) in (1..).zip(&self.layers) {
            let mut attended = layer.attend(&states, &spans, self.heads);
            // With CLS pooling, only each text's first token is needed after the last attention step.
            if self.takes_first_token && number == self.layers.len() {
                let firsts: Vec<usize> =
                    spans.iter().filter(|span| !span.is_empty()).map(|span| span.start).collect();
                [attended, states] = [attended, states].map(|rows| rows.select(Axis(0), &firsts));
                let row_of = |token: usize| firsts.partition_point(|first| *first < token);
                spans.iter_mut().for_each(|span| *span = row_of(span.start)..row_of(span.end));
            }
            states = layer.attended_norm.apply(layer.attended.apply(&attended) + states);
            let wide = layer.widen.apply(&states).mapv_into(gelu);
            states = layer.output_norm.apply(layer.narrow.apply(&wide) + states);
        }
        Ok(spans.into_iter().map(|span| unit(states.slice(s![span, ..]).sum_axis(Axis(0)))).collect())
    }
}

impl Layer {
    fn attend(&self, states: &Array2<f32>, spans: &[Range<usize>], heads: usize) -> Array2<f32> {
        let [queries, keys, values] = [&self.query, &self.key, &self.value].map(|part| part.apply(states));
        let size = states.ncols() / heads;
        let scale = (size as f32).sqrt().recip();
        let mut attended = Array2::zeros(states.dim());
        for span in spans {
            for head in 0..heads {
                let part = s![span.clone(), head * size..(head + 1) * size];
                let mut shares = queries.slice(part).dot(&keys.slice(part).t());
                for mut row in shares.rows_mut() {
                    let largest = row.fold(f32::MIN, |largest, &score| largest.max(score));
                    row.mapv_inplace(|score| ((score - largest) * scale).exp());
                    row *= row.sum().recip();
                }
                attended.slice_mut(part).assign(&shares.dot(&values.slice(part)));
            }
        }
        attended
    }
}

impl Linear {
    fn apply(&self, input: &Array2<f32>) -> Array2<f32> {
        input.dot(&self.weight.t()) + &self.bias
    }
}

impl Norm {
    fn apply(&self, mut states: Array2<f32>) -> Array2<f32> {
        let width = states.ncols() as f32;
        for mut row in states.rows_mut() {
            row -= row.sum() / width;
            row *= (row.dot(&row) / width + self.epsilon).sqrt().recip();
        }
        states * &self.scale + &self.shift
    }
}

/// GELU, with formula 7.1.28 of Abramowitz and Stegun for erf (accurate to 3e-7). The polynomial is
/// written out, since a build optimised for size does not unroll loops.
fn gelu(x: f32) -> f32 {
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let high = (4.30638e-5 * z + 2.765672e-4) * z + 1.520143e-4;
    let sum = (((high * z + 9.270527e-3) * z + 4.228201e-2) * z + 7.052308e-2) * z + 1.0;
    let square = |number: f32| number * number;
    0.5 * (x + x.abs() * (1.0 - square(square(square(square(sum)))).recip()))
}
