//! Trying the models that the settings name.

use std::time::Instant;

use serde::Serialize;

use renga_core::Environment;
use renga_core::error::{Error, Result};
use renga_core::progress::{Amount, Progress};
use renga_search::embedding::Embedder;

use crate::language_model::LanguageModel;

/// A model that is not set is `None`, which is no failure.
#[derive(Serialize)]
pub struct Tests {
    pub ok: bool,
    pub embedding: Option<Tested>,
    pub language: Option<Tested>,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Tested {
    Works { place: String, milliseconds: u128 },
    Fails(Error),
}

pub fn test(env: &Environment, language_model: Option<&str>, progress: &dyn Progress) -> Tests {
    let embedding =
        timed(Embedder::chosen(env), |model| model.test().map(|()| model.folder.display().to_string()));
    let language = timed(LanguageModel::chosen(env, language_model), |model| {
        progress.during("Asking the model", Amount::Unknown, || model.test())?;
        Ok(format!("{} ({})", model.name, model.place()))
    });
    let ok = ![&embedding, &language].iter().any(|tested| matches!(tested, Some(Tested::Fails(_))));
    Tests { ok, embedding, language }
}

fn timed<M>(model: Result<Option<M>>, test: impl FnOnce(M) -> Result<String>) -> Option<Tested> {
    let started = Instant::now();
    Some(match model.transpose()?.and_then(test) {
        Ok(place) => Tested::Works { place, milliseconds: started.elapsed().as_millis() },
        Err(error) => Tested::Fails(error),
    })
}
