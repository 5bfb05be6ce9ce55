//! Finding akm's config, stash and database by akm's own rules.

use std::path::{Path, PathBuf};

use serde_json::Value;

use renga_core::error::{Code, Error, Result};
use renga_core::{Environment, limits, text};

/// The locations that the user gave. Any that is `None` is found by akm's rules.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    pub stash: Option<PathBuf>,
    pub state: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// The `stash_dir` whose proposals to take, when the database has several.
    pub queue_of: Option<String>,
}

pub struct Home {
    pub stash: PathBuf,
    pub state: Option<PathBuf>,
    /// `Null` if there is none.
    pub config: Value,
}

impl Home {
    pub fn find(env: &Environment, locations: &Locations) -> Result<Self> {
        let from_env = |name: &str| env.raw(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = |variable, xdg, default, file: &str| {
            Some(from_env(variable).unwrap_or_else(|| env.dir(xdg, default).join("akm")).join(file))
                .filter(|path| path.exists())
        };
        let config = locations
            .config
            .clone()
            .or_else(|| usual("AKM_CONFIG_DIR", "XDG_CONFIG_HOME", ".config", "config.json"));
        let config = config.as_deref().map(read_config).transpose()?.unwrap_or_default();
        let bundle = &config["bundles"][config["defaultBundle"].as_str().unwrap_or("stash")];
        let configured = bundle["path"]
            .as_str()
            .or(config["stashDir"].as_str())
            .map(|path| env.home.join(path.strip_prefix("~/").unwrap_or(path)));
        let stash = locations
            .stash
            .clone()
            .or_else(|| from_env("AKM_BUNDLE_DIR"))
            .or_else(|| from_env("AKM_STASH_DIR"));
        let stash = stash.or(configured).unwrap_or_else(|| env.home.join("akm"));
        if !stash.is_dir() {
            return Err(Error::new(
                Code::FileNotFound,
                format!("there is no akm stash at {}", stash.display()),
                "Name it with --from DIR.",
            ));
        }
        let state = locations
            .state
            .clone()
            .or_else(|| usual("AKM_DATA_DIR", "XDG_DATA_HOME", ".local/share", "state.db"));
        Ok(Self { stash: std::path::absolute(&stash).unwrap_or(stash), state, config })
    }
}

fn read_config(path: &Path) -> Result<Value> {
    let (bytes, _) = limits::read_file(path, limits::CONFIG_BYTES)?;
    jsonc_parser::parse_to_serde_value(&text::decode(&bytes), &Default::default()).map_err(|error| {
        Error::new(
            Code::InvalidConfigFile,
            format!("{}: {error}", path.display()),
            "Correct it, or name another with --config FILE.",
        )
    })
}
