//! Copilot in VS Code: `chatSessions/ID.json`, or `ID.jsonl`, a list of patches to that document.

use crate::logs::json::Json;
use crate::logs::transcript::Transcript;

struct Request<'a> {
    id: Json<'a>,
    time: Json<'a>,
    prompt: Json<'a>,
    response: Vec<Json<'a>>,
}

impl<'a> From<Json<'a>> for Request<'a> {
    fn from(request: Json<'a>) -> Self {
        let [id, time, message, response] = request.fields(["requestId", "timestamp", "message", "response"]);
        Self { id, time, prompt: message.get("text"), response: response.items() }
    }
}

pub fn read<'a>(records: impl Iterator<Item = Json<'a>>, log: &mut Transcript) {
    let mut requests: Vec<Request> = Vec::new();
    for record in records {
        let [kind, path, value, length] = record.fields(["kind", "k", "v", "i"]);
        let patch = Patch { kind: kind.number().unwrap_or(0), value, length: length.number() };
        match path.items().iter().map(|step| step.word()).collect::<Vec<_>>()[..] {
            [] => {
                let [session, listed] = value.or(record).fields(["sessionId", "requests"]);
                log.set_session(session.word());
                requests = listed.items().into_iter().map(Request::from).collect();
            }
            ["requests"] => patch.apply(&mut requests, None),
            ["requests", place] => patch.apply(&mut requests, Some(place)),
            ["requests", place, ref rest @ ..] => match (at(&mut requests, place), rest) {
                (Some(request), ["message"]) => request.prompt = value.get("text"),
                (Some(request), ["message", "text"]) => request.prompt = value,
                (Some(request), ["response"]) => patch.apply(&mut request.response, None),
                (Some(request), ["response", place] | ["response", place, "value"]) => {
                    patch.apply(&mut request.response, Some(place));
                }
                _ => {}
            },
            _ => {}
        }
    }
    requests.iter().for_each(|request| read_request(request, log));
}

struct Patch<'a> {
    kind: i64,
    value: Json<'a>,
    length: Option<i64>,
}

impl<'a> Patch<'a> {
    /// To a list, or to its item at `place`.
    fn apply<T: From<Json<'a>>>(&self, list: &mut Vec<T>, place: Option<&str>) {
        const APPEND: i64 = 2;
        match place {
            Some(place) => at(list, place).into_iter().for_each(|item| *item = self.value.into()),
            None => {
                list.truncate(if self.kind == APPEND {
                    self.length.map_or(usize::MAX, |length| length as usize)
                } else {
                    0
                });
                list.extend(self.value.items().into_iter().map(T::from));
            }
        }
    }
}

fn at<'l, T>(list: &'l mut [T], place: &str) -> Option<&'l mut T> {
    list.get_mut(place.parse::<usize>().ok()?)
}

fn read_request(request: &Request, log: &mut Transcript) {
    let id = request.id.word();
    log.set_time(request.time);
    log.prompt(id, &request.prompt.text());
    // A reply is in pieces, around its links and tool calls.
    let mut said = String::new();
    for part in &request.response {
        let [kind, value, call, tool, details, confirmed] =
            part.fields(["kind", "value", "toolCallId", "toolId", "toolSpecificData", "isConfirmed"]);
        match kind.word() {
            "" => said += &value.or(*part).text(),
            "toolInvocationSerialized" => {
                let [line, command, state] =
                    details.fields(["commandLine", "command", "terminalCommandState"]);
                let [edited, original] = line.fields(["userEdited", "original"]);
                let arguments =
                    format!("{{\"command\":{}}}", edited.or(original).or(command).or(Json("null")).0);
                log.call(call.word(), tool.word(), Json(&arguments));
                if let Some(code) = state.get("exitCode").number().or(confirmed.is_false().then_some(1)) {
                    log.result(call.word(), code == 0, String::new);
                }
            }
            _ => {}
        }
    }
    log.reply(id, &said);
}
