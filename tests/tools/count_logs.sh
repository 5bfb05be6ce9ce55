#!/usr/bin/env bash
# Counts the prompts, assistant messages and tool calls in the corpus's logs with jq alone, repeats
# included. tests/renga/ingest.rs pins what it prints.
# shellcheck disable=SC2016
set -euo pipefail
cd "$RENGA_CORPUS/logs"

# Each filter is given one file's records as a list, and emits "p", "m" or "t" for each thing found.
count() {
    local agent=$1 filter=$2
    shift 2
    for file; do
        jq -rs 'def said: test("\\S"); def texts: if type == "string" then . else [.[]? | select(.type != "tool_result") | .text // empty] | join("\n") end;'"$filter" "$file"
    done | awk -v agent="$agent" '{ n[$1]++ } END { print agent, n["p"], n["m"], n["t"] }'
}
shopt -s globstar

count claude '.[] |
    def typed: gsub("<(?<t>system-reminder|ide_opened_file|ide_selection)>.*?</\\k<t>>"; ""; "p")
        | select(said and (test("^\\s*(<command-|<local-command-|<task-notification>|<bash-|\\[Request interrupted)") | not));
    if .type == "assistant" and .message.model != "<synthetic>" then
        (.message.content | (select(texts | said) | "m"), (.[]? | select(.type == "tool_use") | "t"))
    elif .isSidechain or .isMeta or .isCompactSummary then empty
    elif .type == "user" then .message.content | texts | typed | "p"
    elif .attachment.type? == "queued_command" then .attachment.prompt | texts | typed | "p"
    else empty end' claude-code/**/*.jsonl

count codex '.[] | if .type == "response_item" then .payload elif .payload then empty else . end |
    if .type == "function_call" or .type == "custom_tool_call" then "t"
    elif .type != "message" then empty
    elif .role == "assistant" then select(.content | texts | said) | "m"
    elif .role == "user" then select(any(.content[]; .text // "" | said and
        (test("^\\s*(# AGENTS.md|<environment_context>|<user_instructions>|<user_shell_command>|<skill>)") | not))) | "p"
    else empty end' codex/**/*.jsonl

count copilot '.[] |
    if .type == "tool.execution_start" then "t"
    elif .type == "assistant.message" then select(.data.content // "" | said) | "m"
    elif .type == "user.message" then select((.agentId or .data.isAutopilotContinuation
        or (.data.source // "" | test("^(agent|skill)-")) | not) and (.data.content | said)) | "p"
    else empty end' copilot-cli/**/*.jsonl copilot-vscode/transcripts/*.jsonl

count vscode '.[] | (.requests // .v.requests? // (select(.k == ["requests"]) | .v))[] |
    (select(.message.text | said) | "p"),
    (select(any(.response[]; .kind == null and (.value | said))) | "m"),
    (.response[] | select(.kind == "toolInvocationSerialized") | "t")' copilot-vscode/chatSessions/*

count gemini '[.[] | if ."$rewindTo" then . else (.messages // ."$set".messages // [select(.id)])[] end]
    | reduce .[] as $r ([]; (map(.id) | index($r.id // $r."$rewindTo")) as $at
        | if $r."$rewindTo" then .[:$at] elif $at then .[$at] = $r else . + [$r] end) | .[] |
    (select(.content | texts | said and (startswith("<session_context>") | not)) | { user: "p", gemini: "m" }[.type] // empty),
    (.toolCalls[]? | "t")' gemini-cli/**/*.json*

for message in opencode/*/message/*/*.json; do
    parts=("${message%/message/*}/part/$(jq -r .id "$message")"/*.json)
    cat "$message" "${parts[@]}" 2>/dev/null | jq -sc . || true
done | count opencode '.[] | (select(any(.[]; .type == "text" and (.synthetic | not))) | { user: "p", assistant: "m" }[.[0].role]),
    (.[] | select(.type == "tool") | "t")' /dev/stdin
