//! Reading tensors from a safetensors file, as `f32`.

use std::ops::Range;
use std::path::Path;

use half::{bf16, f16};
use memmap2::Mmap;
use ndarray::{Array1, Array2};
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};

/// A memory-mapped weights file. Most of it is the word embeddings, of which a text needs only a few rows.
pub struct Weights {
    map: Mmap,
    data_start: usize,
    index: Metadata,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
        // SAFETY: the file must not change while it is mapped. `model pull` replaces it by renaming.
        let map = unsafe { Mmap::map(&file) }.map_err(|error| error.to_string())?;
        let (header, index) =
            SafeTensors::read_metadata(&map).map_err(|error| format!("its weights are damaged: {error}"))?;
        Ok(Self { map, data_start: size_of::<u64>() + header, index })
    }

    fn info(&self, name: &str) -> Result<&TensorInfo, String> {
        let found =
            ["", "bert.", "roberta."].iter().find_map(|lead| self.index.info(&format!("{lead}{name}")));
        found.ok_or_else(|| format!("it has no weights named {name}"))
    }

    /// The rows and columns of a matrix.
    pub fn shape(&self, name: &str) -> Result<(usize, usize), String> {
        match self.info(name)?.shape[..] {
            [rows, columns] => Ok((rows, columns)),
            _ => Err(misshapen(name)),
        }
    }

    fn numbers(&self, name: &str, range: Range<usize>) -> Result<Array1<f32>, String> {
        let info = self.info(name)?;
        let width = info.dtype.bitsize() / 8;
        let all = &self.map[self.data_start..][info.data_offsets.0..info.data_offsets.1];
        let bytes = all.get(range.start * width..range.end * width).ok_or_else(|| misshapen(name))?;
        let pairs = bytes.as_chunks().0.iter();
        match info.dtype {
            Dtype::F32 => Ok(bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect()),
            Dtype::F16 => Ok(pairs.map(|&pair| f16::from_le_bytes(pair).to_f32_const()).collect()),
            Dtype::BF16 => Ok(pairs.map(|&pair| bf16::from_le_bytes(pair).to_f32_const()).collect()),
            other => Err(format!("its weights are {other}, not floating-point numbers")),
        }
    }

    /// One row of a matrix. Row 0 of a one-dimensional tensor is the whole tensor.
    pub fn row(&self, name: &str, row: usize, columns: usize) -> Result<Array1<f32>, String> {
        self.numbers(name, row * columns..(row + 1) * columns)
    }

    pub(crate) fn matrix(&self, name: &str, (rows, columns): (usize, usize)) -> Result<Array2<f32>, String> {
        let numbers = self.numbers(name, 0..rows * columns)?;
        numbers.into_shape_with_order((rows, columns)).map_err(|_| misshapen(name))
    }
}

fn misshapen(name: &str) -> String {
    format!("its weights {name} do not fit the rest")
}

pub(crate) const WEIGHTS_FILE: &str = "model.safetensors";
