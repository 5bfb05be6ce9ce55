//! Words that name no person and no private project, however they are written.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::text::is_in;

const COMMON: &str = "\
    a about add admin after agent all also always an and android any api app application apps archive assets at auth backend backup \
    base before bin blog bot branch bug build bump by cache can change changelog chart check ci clean cli client cluster code \
    commit config configs continue copy core could create cron current cut cwd dashboard data database db debug default demo deploy \
    deployment desktop dev develop development dist do doc docs documents done downloads draft e2e edit email en env error example \
    examples export feature file files fix folder for from frontend gateway generate generated get guest head hello help hi home \
    host hotfix how i if image import in index infra init install is issue it job key latest let lib lint live load local log logs \
    mail main make manual master me merge migrate migration migrations mobile mode model monorepo my never new next no not notes now \
    of office ok old on open operator ops out output owner package packages page patch pipeline plan platform please pod post \
    preview private prod production project projects public publish pull push qa queue read readme refresh release remote remove \
    repo report repos request reset restart restore review root rotate run runner sample sandbox schema script scripts search seed \
    server service services set setup site source src stage staging start stash static status stop store support sync system tag \
    target task team temp test testing tests thanks that the then this tmp to today tomorrow tool tools ui update upgrade upload use \
    user users usr util utils var version volumes we web website what when why with work worker workspace workspaces worktrees www \
    yes you your yourname username name foo bar baz bucket company domain org server noreply info sales billing hub registry \
    them him her us it anyone someone everyone about only each if once first more questions clarifying whether until directly \
    library applications linuxbrew shared node_modules \
    monday tuesday wednesday thursday friday saturday sunday january february march july september october november december \
    english korean japanese chinese french german spanish \
    actions airflow alembic alpine amazon angular ansible apache apple aws azure bash bazel cargo celery chrome claude cloud \
    cloudflare codex compose copilot cursor cypress datadog debian deno django docker dockerfile elasticsearch eslint excel firebase \
    firefox flask flutter gemini git github gitlab go google gradle grafana graphql helm heroku ios java javascript jenkins jest \
    jira json jupyter kafka kotlin kubernetes lambda laravel linux localhost mac macos makefile markdown maven microsoft mongo \
    mongodb mysql nginx node npm openapi opencode origin playwright pnpm poetry postgres postgresql prettier prisma prometheus pypi \
    pytest python rails react redis renga ruby rust safari sentry slack sqlite storybook stripe swift terraform typescript ubuntu \
    upstream vault vercel vite vue webpack windows xcode yaml yarn";

pub(crate) fn is_common(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON.split(' ').collect());
    let word = word.to_lowercase();
    ALL.contains(&*word) || word.strip_suffix('s').is_some_and(|one| one.len() > 3 && ALL.contains(one))
}

/// A name that is an everyday word too. Replaced where it is that word, it would leave a gap that
/// anyone can fill, with a label that says whose name it is.
pub(crate) fn is_also_a_word(name: &str) -> bool {
    const NAMES: &str = "art best bill black brown chase cook cross day field grant gray green hall hill hope king lane light little \
        long love major mark max may min page park pat price ray rich rose sharp short small stone strong sun wait white will young";
    is_in(NAMES, &name.to_ascii_lowercase())
}
