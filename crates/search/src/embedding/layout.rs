//! A model's architecture, pooling and prompts, read from its JSON configuration files.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

/// The configuration files that a model need not have.
pub(crate) const OPTIONAL_FILES: [&str; 4] = [MODULES, POOLING, SENTENCE, PROMPTS];
const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";
const SENTENCE: &str = "sentence_bert_config.json";
const PROMPTS: &str = "config_sentence_transformers.json";

/// Texts are truncated to this. A description is at most 1,024 characters, and attention is quadratic.
const MOST_TOKENS: usize = 256;

#[derive(Debug)]
pub struct Layout {
    pub width: usize,
    pub layers: usize,
    pub heads: usize,
    pub epsilon: f32,
    pub first_position: usize,
    pub most_tokens: usize,
    /// Whether it uses CLS pooling rather than mean pooling.
    pub takes_first_token: bool,
    pub request_prefix: String,
    pub document_prefix: String,
}

#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: std::num::NonZeroUsize,
    max_position_embeddings: usize,
    layer_norm_eps: f32,
}

impl Layout {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let json = |name: &str| match std::fs::read(folder.join(name)) {
            Err(_) if OPTIONAL_FILES.contains(&name) => Ok(Value::Null),
            Err(error) => Err(format!("{name}: {error}")),
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| format!("{name}: {error}")),
        };
        let (config, pooling, prompts) = (json("config.json")?, json(POOLING)?, json(PROMPTS)?);
        let first_position = match config["model_type"].as_str() {
            Some("bert") => 0,
            Some("roberta" | "xlm-roberta") => config["pad_token_id"].as_u64().unwrap_or(1) as usize + 1,
            _ => {
                return Err(format!(
                    "it is {}, and renga runs bert, roberta and xlm-roberta",
                    config["model_type"]
                ));
            }
        };
        let takes_first_token = pooling["pooling_mode_cls_token"] == true || pooling["pooling_mode"] == "cls";
        let takes_mean = pooling.is_null()
            || pooling["pooling_mode_mean_tokens"] == true
            || pooling["pooling_mode"] == "mean";
        let positions = &config["position_embedding_type"];
        let unsupported = [
            (config["hidden_act"] != "gelu", "an activation other than gelu"),
            (!positions.is_null() && positions != "absolute", "relative positions"),
            (takes_first_token == takes_mean, "pooling other than the first token or the mean"),
            (json(MODULES)?.to_string().contains("Dense"), "a dense layer after its pooling"),
        ];
        if let Some((_, what)) = unsupported.iter().find(|(is_so, _)| *is_so) {
            return Err(format!("it has {what}"));
        }
        let config = Config::deserialize(config).map_err(|error| format!("config.json: {error}"))?;
        let trained_on = json(SENTENCE)?["max_seq_length"].as_u64().map_or(usize::MAX, |most| most as usize);
        let prefix = |name: &str| prompts["prompts"][name].as_str().unwrap_or_default().to_owned();
        Ok(Self {
            width: config.hidden_size,
            layers: config.num_hidden_layers,
            heads: config.num_attention_heads.get(),
            epsilon: config.layer_norm_eps,
            first_position,
            most_tokens: MOST_TOKENS
                .min(trained_on)
                .min(config.max_position_embeddings.saturating_sub(first_position)),
            takes_first_token,
            request_prefix: prefix("query"),
            document_prefix: prefix("document"),
        })
    }
}
