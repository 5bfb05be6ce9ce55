//! Splitting a line of shell into its commands, with tree-sitter's grammar for Bash.

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

/// One command of a line. A loop or a condition is one command, with all that is in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Command<'a> {
    /// The command's text, including its redirections.
    pub text: &'a str,
    /// Its assignments, program and arguments, each with its quotes.
    pub words: Vec<&'a str>,
    /// The operator after it: `&&`, `||`, `|`, `;`, `&`, a line break, or nothing at the end.
    pub then: &'a str,
    /// It has a redirection, a variable, a glob or a group, so only a shell can run it.
    pub needs_shell: bool,
    pub writes_file: bool,
    /// The commands that run inside it: a loop's body, or a `$(…)`.
    pub inner: Vec<Command<'a>>,
}

/// Splits a line into its commands. Invalid shell gives as many as the parser can recover.
pub fn commands(line: &str) -> Vec<Command<'_>> {
    let is_ordinary = |c: char| c.is_alphanumeric() || " \t/._-:@+=,%{}^".contains(c);
    if line.chars().all(is_ordinary) {
        let (text, words) = (line.trim(), line.split_whitespace().collect());
        let command =
            Command { text, words, then: "", needs_shell: false, writes_file: false, inner: Vec::new() };
        return Vec::from_iter((!text.is_empty()).then_some(command));
    }
    tree_of(line).map(|tree| commands_below(tree.root_node(), line, 0)).unwrap_or_default()
}

/// The words of a line that is one command, and means the same with no shell.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let [Command { text, then: "", needs_shell: false, .. }] = commands(line)[..] else {
        return None;
    };
    let words = shlex::split(text).filter(|_| text == line.trim())?;
    words.first().is_some_and(|program| !program.contains('=')).then_some(words)
}

/// The kind of quote that encloses the byte `at`, if any does.
pub fn quote_around(line: &str, at: usize) -> Option<char> {
    let tree = tree_of(line)?;
    let innermost = tree.root_node().descendant_for_byte_range(at, at + 1);
    let mut outward = std::iter::successors(innermost, Node::parent).map(|node| node.kind());
    match outward.find(|kind| ["string", "raw_string", "command_substitution"].contains(kind))? {
        "string" => Some('"'),
        "raw_string" => Some('\''),
        _ => None,
    }
}

fn tree_of(line: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the library");
        parser.into()
    });
    PARSER.with_borrow_mut(|parser| parser.parse(line, None))
}

/// Commands that are nested deeper than this are not looked into.
const DEEPEST: usize = 16;

fn commands_below<'a>(root: Node, line: &'a str, depth: usize) -> Vec<Command<'a>> {
    let mut found: Vec<(Range<usize>, Command)> = Vec::new();
    let mut pending: Vec<Node> = children(root).into_iter().rev().collect();
    while let Some(node) = pending.pop() {
        match node.kind() {
            "comment" => {}
            "file_redirect" | "heredoc_redirect" | "herestring_redirect"
                if let Some((range, last)) = found.last_mut() =>
            {
                range.end = node.end_byte();
                last.needs_shell = true;
                last.writes_file |= writes_file(node, line);
                last.inner
                    .extend(commands_below(node, line, depth + 1).into_iter().filter(|_| depth < DEEPEST));
            }
            _ if is_statement(node) => found.push((node.byte_range(), command(node, line, depth))),
            _ => pending.extend(children(node).into_iter().rev()),
        }
    }
    let starts: Vec<usize> =
        found.iter().skip(1).map(|(range, _)| range.start).chain([root.end_byte()]).collect();
    let finish = |((range, command), next): ((Range<usize>, Command<'a>), usize)| {
        let gap = line.get(range.end..next).unwrap_or_default().trim_start_matches([' ', '\t']);
        let operator =
            ["&&", "||", "|", ";", "&", "\n"].into_iter().find(|operator| gap.starts_with(operator));
        Command {
            text: line.get(range).unwrap_or_default().trim(),
            then: operator.unwrap_or_default(),
            ..command
        }
    };
    found.into_iter().zip(starts).map(finish).filter(|command| !command.text.is_empty()).collect()
}

fn is_statement(node: Node) -> bool {
    const KINDS: [&str; 14] = [
        "command",
        "declaration_command",
        "unset_command",
        "test_command",
        "variable_assignment",
        "variable_assignments",
        "for_statement",
        "c_style_for_statement",
        "while_statement",
        "if_statement",
        "case_statement",
        "compound_statement",
        "subshell",
        "function_definition",
    ];
    KINDS.contains(&node.kind())
}

fn command<'a>(node: Node, line: &'a str, depth: usize) -> Command<'a> {
    let text = |node: Node| line.get(node.byte_range()).unwrap_or_default();
    let is_simple = ["command", "declaration_command", "unset_command"].contains(&node.kind());
    let (redirects, words): (Vec<_>, Vec<_>) =
        children(node).into_iter().partition(|child| child.kind().ends_with("_redirect"));
    let mut inner = if depth < DEEPEST { commands_below(node, line, depth + 1) } else { Vec::new() };
    if is_simple {
        // Leading assignments such as `A=1` are words of this command, not inner commands.
        inner.retain(|command| {
            !words.iter().any(|word| text(*word) == command.text && command.inner.is_empty())
        });
    }
    Command {
        text: text(node),
        words: if node.kind() == "variable_assignment" {
            vec![text(node)]
        } else {
            words.into_iter().map(text).collect()
        },
        then: "",
        needs_shell: !is_simple || node.has_error() || has_expansion(node, line),
        writes_file: redirects.into_iter().any(|redirect| writes_file(redirect, line)),
        inner,
    }
}

fn has_expansion(root: Node, line: &str) -> bool {
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let (kind, text) = (node.kind(), line.get(node.byte_range()).unwrap_or_default());
        let is_unescaped = |(at, _): (usize, &str)| !text[..at].ends_with('\\');
        let is_pattern = || text.match_indices(['*', '?', '[']).any(is_unescaped);
        let is_in_home = || {
            text.starts_with('~')
                && line[..node.start_byte()].chars().next_back().is_none_or(char::is_whitespace)
        };
        match kind {
            "raw_string" | "string_content" => {}
            "$" | "ansi_c_string" | "subshell" | "array" => return true,
            _ if ["expansion", "substitution", "redirect"].iter().any(|end| kind.ends_with(end)) => {
                return true;
            }
            _ if node.child_count() == 0 && (is_pattern() || is_in_home()) => return true,
            _ => pending.extend(children(node)),
        }
    }
    false
}

fn writes_file(redirect: Node, line: &str) -> bool {
    let text = line.get(redirect.byte_range()).unwrap_or_default();
    match redirect.kind() {
        "file_redirect" => text.split_once('>').is_some_and(|(_, target)| {
            let target = target.trim_start_matches(['>', '|', ' ']);
            !target.starts_with('&') && !target.starts_with("/dev/")
        }),
        _ => children(redirect)
            .into_iter()
            .any(|child| child.kind() == "file_redirect" && writes_file(child, line)),
    }
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(line: &str) -> Vec<(&str, &str)> {
        commands(line).iter().map(|command| (command.text, command.then)).collect()
    }

    #[test]
    fn a_line_is_split_at_its_operators_and_not_inside_quotes() {
        assert_eq!(
            outline("cd a && make 'x; y' 2>&1 | tail -3; echo \"a | b\""),
            [("cd a", "&&"), ("make 'x; y' 2>&1", "|"), ("tail -3", ";"), ("echo \"a | b\"", "")]
        );
    }

    #[test]
    fn a_loop_and_a_here_document_are_one_command_each() {
        let line = "for f in *; do rm $f; done\ncat > a <<EOF\nrm b; ls\nEOF";
        let [repeat, write] = &commands(line)[..] else { panic!("{:?}", outline(line)) };
        assert_eq!(repeat.inner[0].words, ["rm", "$f"]);
        assert_eq!(write.words, ["cat"]);
        assert!(write.writes_file);
    }

    #[test]
    fn what_only_a_shell_can_run_has_no_plain_words() {
        for line in [
            "ls *.md",
            "echo $HOME",
            "echo \"`id`\"",
            "a > b",
            "a; b",
            "cd ~",
            "A=1 make",
            "(ls)",
            "ls # a",
            "echo 'a",
        ] {
            assert_eq!(plain_words(line), None, "{line}");
        }
    }

    #[test]
    fn the_quote_around_a_byte_is_found() {
        assert_eq!([0, 3, 7].map(|at| quote_around("a 'b' \"c\"", at)), [None, Some('\''), Some('"')]);
    }

    #[test]
    fn quoted_words_come_back_and_no_line_is_a_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let characters: Vec<char> = "a한 \n'\"\\$`&|;<>*#~(".chars().collect();
        for _ in 0..5000 {
            let word: String = (0..random.usize(..8)).filter_map(|_| random.choice(&characters)).collect();
            commands(&word);
            let line = format!("x {}", crate::text::shell_word(&word));
            assert_eq!(plain_words(&line), Some(vec!["x".to_owned(), word]), "{line}");
        }
    }
}
