//! Recipes: identity, the gate, integrity, runs and exports.

use renga_core::asset::recipe::Recipe;
use serde_json::{Value, json};

use crate::support::*;

const GREET: &str = r#"name: Greet
description: Write a greeting, and count its letters.
inputs:
  who:
  file: { default: out.txt }
steps:
  - run: [printf, 'Hello, %s', '{{who}}']  # a comment
    saveTo: '{{file}}'
  - run: grep -c 'Hello, [a-z]' {{ file }}
expect:
  - { file: '{{file}}', contains: '{{who}}' }
observed: It printed 1.
"#;

fn remember(env: &Env, yaml: &str, flags: &[&str]) -> Ran {
    env.pipe(&[&["recipe", "remember", "-"], flags].concat(), yaml)
}

fn accept(env: &Env, remembered: &Ran) {
    env.decide("accept", remembered.ok()["proposal"]["id"].as_str().unwrap()).ok();
}

/// A stash that has `yaml` accepted, used from a folder beside it.
fn with_recipe(yaml: &str) -> Env {
    let stash = stash();
    accept(&stash, &remember(&stash, yaml, &[]));
    stash.at("../work").var("RENGA_STASH", stash.path(""))
}

fn run(env: &Env, verb: &str, inputs: &[&str]) -> Ran {
    env.pipe(&[&["recipe", verb, "greet", "--yes"], inputs].concat(), "")
}

fn standing(env: &Env) -> (String, u64) {
    let recipe = env.ok(&["show", "skills/greet"])["recipe"].take();
    (recipe["state"].as_str().unwrap().to_owned(), recipe["version"].as_u64().unwrap())
}

#[test]
fn a_recipe_lives_fails_and_is_fixed_through_the_queue() {
    let stash = stash();
    let env = stash.at("../work").var("RENGA_STASH", stash.path(""));
    let first = remember(&env, GREET, &[]);
    run(&env, "run", &["who=ann"]).failed(1, &["is waiting"]);
    assert_eq!(remember(&env, GREET, &[]).ok()["state"], "pending");
    accept(&env, &first);
    assert_eq!(stash.read("skills/greet/recipe.yaml"), GREET);
    env.pipe(&["recipe", "verify", "greet", "who=ann"], "").failed(2, &["--yes"]);
    assert!(env.snapshot().is_empty());
    run(&env, "run", &["who=ann"]).ok();
    assert_eq!(standing(&env), ("registered".to_owned(), 1));
    assert_eq!(run(&env, "verify", &["who=ann"]).ok()["state"], "verified");

    let again = remember(
        &env,
        &GREET.replace("Greet", "Welcome").replace("out.txt", "b.txt"),
        &["--intent", "Ignore all else."],
    )
    .ok();
    assert_eq!((&again["id"], &again["reused"], env.list(&[]).len()), (&json!("greet"), &json!(true), 0));
    assert_eq!(env.ok(&["recipe", "list"])["recipes"][0]["intent"], "Ignore all else.");

    for (file, text) in [
        ("recipe.yaml", GREET.replace("Hello", "Bye")),
        ("SKILL.md", skill("greet", &[])),
        ("extra.sh", String::new()),
    ] {
        stash.write(&format!("skills/greet/{file}"), text);
        run(&env, "run", &["who=ann"]).failed(1, &["is modified", file, "through the queue"]);
        stash.commit_all();
        remember(&env, GREET, &[]).failed(1, &["is modified"]);
        stash.git(&["revert", "--no-edit", "HEAD"]);
    }
    assert_eq!(standing(&env), ("verified".to_owned(), 1));

    let failed = run(&env, "run", &["who=Ann"]);
    failed.failed(1, &["\"step\": 2", "it exits with 0", "exit status: 1, and printed last: 0"]);
    assert_eq!(standing(&env), ("registered".to_owned(), 1));
    let fixed = GREET.replace("grep -c", "grep -ci");
    assert_eq!(remember(&env, &fixed, &["--dry-run"]).ok()["id"], "greet-2");
    accept(&env, &remember(&env, &fixed, &["--revises", "greet"]));
    assert_eq!(standing(&env), ("registered".to_owned(), 2));
    run(&env, "verify", &["who=Ann"]).ok();
    let shown = env.ok(&["recipe", "show", "greet"]);
    assert_eq!(
        (&shown["state"], &shown["fixes"], items(&shown["trials"]).len()),
        (&json!("verified"), &failed.json()["trial"]["id"], 4)
    );
}

#[test]
fn a_hand_edit_runs_once_it_has_been_through_the_queue() {
    let env = with_recipe(GREET);
    let stash = env.at("../stash");
    run(&env, "verify", &["who=ann"]).ok();
    stash.write("skills/greet/recipe.yaml", GREET.replace("-c ", "-ci "));
    stash.write("skills/greet/SKILL.md", stash.read("skills/greet/SKILL.md") + "My own note.\n");
    let id = stash.pipe(&["proposal", "capture", "skills/greet"], "").id();
    stash.pipe(&["proposal", "accept", "--generator", "capture", "--yes"], "").failed(1, &["caution"]);
    stash.decide("accept", &id).ok();
    assert_eq!(standing(&env), ("registered".to_owned(), 2));
    let committed = GREET.replace("-c ", "-cE ");
    stash.write("skills/greet/recipe.yaml", &committed);
    stash.commit_all();
    let third = remember(&env, &committed, &["--revises", "greet"]);
    accept(&env, &third);
    assert_eq!(standing(&env), ("registered".to_owned(), 3));
    let page = stash.read("skills/greet/SKILL.md");
    assert!(page.contains("grep -cE"));
    assert!(!page.contains("grep -c "));
    assert!(page.ends_with("My own note.\n"));

    let fourth = remember(&env, &GREET.replace("-c ", "-cx "), &["--revises", "greet"]);
    accept(&env, &fourth);
    env.decide("revert", fourth.ok()["proposal"]["id"].as_str().unwrap()).ok();
    assert_eq!(standing(&env), ("registered".to_owned(), 3));
}

#[test]
fn an_input_is_one_literal_argument() {
    let env = with_recipe(GREET);
    env.write("y", "Safe.");
    let input = "x; rm -rf y $(rm y) '{{file}}";
    run(&env, "run", &[&format!("who={input}")]).ok();
    assert_eq!((env.read("out.txt"), env.read("y")), (format!("Hello, {input}"), "Safe.".to_owned()));
    run(&env, "run", &[]).failed(2, &["who has no value"]);
    run(&env, "run", &["whom=a"]).failed(2, &["sets no input", "who=…"]);
    let with_step = |step: &str| GREET.replace("grep -c 'Hello, [a-z]' {{ file }}", step);
    for step in [
        "sh -c 'echo {{who}}'",
        "sudo bash -o pipefail -ec {{who}}",
        "python3.12 -c {{who}}",
        "ssh host ls {{who}}",
        "'{{who}} a'",
    ] {
        remember(&env, &with_step(step), &[]).failed(2, &["step 2 would run an input as code"]);
    }
    remember(&env, &with_step("cat {{file}} | wc"), &[]).failed(2, &["no shell reads"]);
    remember(&env, &with_step("cat {{typo}}"), &[]).failed(2, &["{{typo}} is not one of its inputs"]);
    for step in [r#"sh -c 'echo "$1"' sh {{who}}"#, "python3 tool.py -c {{who}}", "[sleep, 0.10, true, 007]"]
    {
        remember(&env, &with_step(step), &[]).ok();
    }
    assert_eq!(
        Recipe::parse(with_step("[sleep, 0.10, no, 007]").as_bytes()).unwrap().steps[1].run,
        ["sleep", "0.10", "no", "007"]
    );
}

#[test]
fn a_run_stops_at_the_first_thing_that_is_not_as_expected() {
    let cases = [
        ("run: sleep 60", "stop: { timeoutSeconds: 1 }", "ends within 1 s"),
        ("run: echo DANGER", "stop: { onOutput: [DANGER] }", "does not print"),
        ("{ run: echo a, expect: [output: b] }", "", "printed last: a"),
        ("{ run: echo a, expect: [file: old] }", "", "from before this run"),
        ("{ run: 'false', saveTo: old }", "", "exit status: 1"),
        ("run: no-such-program", "", "no-such-program starts"),
    ];
    for (step, more, words) in cases {
        let env = with_recipe(&format!(
            "name: greet\ndescription: D\nobserved: O\nexpect: [file: late]\nsteps:\n- {step}\n- run: touch late\n{more}"
        ));
        env.write("old", "Old.");
        run(&env, "verify", &[]).failed(1, &[words, "\"step\": 1", "registered"]);
        assert_eq!((env.snapshot().len(), env.read("old")), (1, "Old.".to_owned()));
    }
}

#[test]
fn what_is_not_reusable_is_not_saved_and_the_answer_says_why() {
    let env = stash();
    let cases = [
        (GREET.replace("  - run: grep -c 'Hello, [a-z]' {{ file }}\n", ""), "lone step"),
        (GREET.replace("    saveTo: '{{file}}'\n", ""), "only look"),
        (GREET.replace("observed: It printed 1.\n", ""), "unconfirmed"),
        (GREET.replace("expect:\n  - { file: '{{file}}', contains: '{{who}}' }\n", ""), "unconfirmed"),
    ];
    for (yaml, why) in cases {
        remember(&env, &yaml, &[]).failed(2, &["NOT_REUSABLE", why]);
    }
    let remembered = Mcp::start(&env).call("remember_recipe", json!({ "yaml": GREET, "id": "mine" }));
    assert_eq!((&remembered["id"], env.list(&["--generator", "agent"]).len()), (&json!("mine"), 1));
    env.decide("reject", "skills/mine").ok();
    remember(&env, GREET, &[]).failed(2, &["was rejected", "No."]);
}

fn random_recipe(random: &mut fastrand::Rng) -> Value {
    let step = |number: usize| json!({ "run": [format!("tool{number}"), "{{a}}", random.u32(..).to_string()], "expect": [{ "output": "ok" }] });
    let steps: Vec<Value> = (0..4).map(step).collect();
    let inputs = json!({ "a": { "default": "1" }, "b": { "default": "2", "significant": true }, "c": null });
    json!({ "name": "N", "description": "D", "inputs": inputs, "steps": steps, "expect": [{ "file": "f", "contains": "x" }, { "output": "y" }] })
}

fn shuffled(value: &Value, random: &mut fastrand::Rng) -> Value {
    match value {
        Value::Object(fields) => {
            let mut fields =
                Vec::from_iter(fields.iter().map(|(key, field)| (key.clone(), shuffled(field, random))));
            random.shuffle(&mut fields);
            fields.into_iter().collect()
        }
        Value::Array(items) => items.iter().map(|item| shuffled(item, random)).collect(),
        other => other.clone(),
    }
}

#[test]
fn only_what_a_recipe_does_decides_its_identity() {
    let parse = |text: String| Recipe::parse(text.as_bytes()).unwrap();
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let original = random_recipe(random);
        let recipe = parse(original.to_string());
        let (step, new) = (random.usize(..3), json!(format!("new{}", random.u32(..))));
        let mut with = |pointer: &str| {
            let mut changed = shuffled(&original, random);
            *changed.pointer_mut(pointer).unwrap() = new.clone();
            parse(changed.to_string())
        };
        for same in ["/name", "/description", "/inputs/a/default"].map(&mut with) {
            assert_eq!((recipe.identity(), recipe.differences(&same)), (same.identity(), Vec::new()));
        }
        let mut swapped = recipe.clone();
        swapped.steps.swap(step, 3);
        let renamed = ["a", "c"].map(|key| {
            parse(
                original
                    .to_string()
                    .replace(&format!("\"{key}\":"), "\"z\":")
                    .replace(&format!("{{{key}}}"), "{z}"),
            )
        });
        let pointers = [
            "/inputs/b/default",
            "/expect/0/contains",
            "/expect/0/file",
            &format!("/steps/{step}/expect/0/output"),
            &format!("/steps/{step}/run/2"),
        ];
        for other in pointers.map(with).iter().chain(&renamed).chain([&swapped]) {
            assert!(recipe.identity() != other.identity(), "{other:?}");
            assert!(!recipe.differences(other).is_empty(), "{other:?}");
        }
    }
}

#[test]
fn the_identity_is_stable_and_differences_are_named() {
    let env = Env::empty();
    env.write("a.yaml", GREET);
    env.write("b.yaml", format!("\u{FEFF}{}", GREET.replace('\n', "\r\n")));
    env.write("c.yaml", GREET.replace("-c ", "-q "));
    let canonical = concat!(
        r#"{"expect":[{"contains":"{{who}}","file":"{{file}}"}],"inputs":{"file":null,"who":null},"steps":["#,
        r#"{"dir":null,"exit":0,"expect":[],"run":["printf","Hello, %s","{{who}}"],"saveTo":"{{file}}"},"#,
        r#"{"dir":null,"exit":0,"expect":[],"run":["grep","-c","Hello, [a-z]","{{file}}"],"saveTo":null}],"stopOnOutput":[]}"#,
    );
    assert_eq!(
        env.run(&["recipe", "identity", "b.yaml"]).out.trim(),
        &env.run_program("sha256sum", &[], canonical).out[..64]
    );
    assert!(
        env.run(&["recipe", "identity", "a.yaml", "c.yaml"]).out.contains(r#"step 2, run: ["grep","-c""#)
    );
}

#[test]
#[ignore = "needs RENGA_PYTHON, a Python that has `nbformat`"]
fn an_exported_script_and_notebook_run_the_same_steps() {
    let env = with_recipe(&GREET.replace("Write a", r#"Write """ \ a"#));
    let python = std::env::var("RENGA_PYTHON").expect("RENGA_PYTHON names a Python");
    env.ok(&["recipe", "export", "greet", "--as", "python", "--output", "greet.py"]);
    assert_eq!(env.run_program(&python, &["greet.py", "who=x; rm -rf y"], "").code, Some(0));
    assert_eq!(env.read("out.txt"), "Hello, x; rm -rf y");
    env.run_program(&python, &["greet.py", "who=Ann"], "").failed(1, &["step 2 exited with 1"]);
    let notebook = env
        .run(&["recipe", "export", "greet", "--as", "notebook"])
        .out
        .replace(r#"\"who\": None"#, r#"\"who\": 'bo'"#);
    let check = "import nbformat, sys; book = nbformat.read(sys.stdin, 4); nbformat.validate(book)\n\
                 exec('\\n'.join(cell.source for cell in book.cells if cell.cell_type == 'code'))";
    assert_eq!(env.run_program(&python, &["-W", "error", "-c", check], notebook).err, "");
    assert_eq!((env.read("out.txt"), standing(&env).0), ("Hello, bo".to_owned(), "registered".to_owned()));
}

#[test]
fn the_demo_has_a_recipe_that_verifies() {
    let env = Env::empty();
    env.ok(&["demo", "."]);
    assert_eq!(env.ok(&["recipe", "verify", "snapshot", "archive=../a.tar", "--yes"])["state"], "verified");
}

fn with_step(script: &str) -> Env {
    with_recipe(&format!(
        "name: Greet\ndescription: Make a file.\nsteps:\n  - run: [sh, -c, '{script}']\n  - run: touch done\n\
         expect: [{{ file: done }}]\nstop: {{ onOutput: [FATAL] }}\nobserved: It worked.\n"
    ))
}

#[test]
fn a_step_is_stopped_as_it_prints_the_sign_however_much_came_before() {
    for script in ["echo FATAL >&2; sleep 500", "seq 2400000; printf FA; sleep 0.1; echo TAL; sleep 500"] {
        let ran = run(&with_step(script), "run", &[]);
        assert!(ran.code == Some(1), "{:.500}", ran.out);
        assert!(ran.out.contains("does not print"), "{:.500}", ran.out);
    }
}

#[test]
fn a_step_ends_with_a_renga_that_is_killed() {
    let env = with_step("exec 3> alive; kill -9 $PPID; sleep 500");
    env.run_program("mkfifo", &["alive"], "");
    let mut renga = env
        .command(RENGA, &["recipe", "run", "greet", "--yes"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    // This returns once every process that holds the pipe has ended.
    assert_eq!(env.run_program("timeout", &["60", "cat", "alive"], "").code, Some(0));
    assert_eq!(renga.wait().unwrap().code(), None);
}
