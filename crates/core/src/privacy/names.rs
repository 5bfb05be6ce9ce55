//! Finds people's names in any script: after a cue, before a title, or by a common first part.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::ranges::first_groups;
use super::words::{is_also_a_word, is_common};
use crate::text::{is_in, pattern};

/// Given names that are no everyday word.
const GIVEN: &str = "aaron abdul adam adrian ahmed aisha alan albert alberto alejandro alex alexander alexandra alexei ali alice \
    alicia amanda amir amit amy ana anders andre andrea andreas andrew andy angela anil anita ann anna anne anthony antonio \
    arjun ashley barbara ben benjamin beth bob brandon brian bruce bruno camille carl carla carlos carmen carol caroline \
    catherine charles charlie charlotte chen chloe chris christian christina christine christopher claire clara claudia \
    craig dan dana daniel daniela dave david deborah deepak denis dennis diana diego dmitri dmitry edward elena elizabeth \
    ellen emily emma eric erik erin ethan eva fatima felix fernando fiona francesco francisco frank gabriel gary george \
    giovanni giulia greg hana hannah hans harry hassan heather helen henry hiroshi hugo ian ibrahim igor ingrid irina isabel \
    ivan jack jacob jake james jan jane janet jason javier jean jeff jennifer jenny jeremy jessica jim jing jiwoo joan joao \
    joe johan john jon jonas jonathan jorge jose joseph josh joshua juan julia julian julie jun justin karen karl kate \
    katherine katie keith kelly ken kenji kevin kim kumar kyle lars laura lauren lee lena leo li linda lisa liu luca lucas \
    lucy luis luke manuel marc marco marcus margaret maria marie marta martin mary matt matteo matthew megan mei melissa \
    michael michelle miguel mike minjun mohamed mohammed monica muhammad nadia nancy natalia natalie nathan neha nicholas \
    nick nicolas nicole nikhil nina noah olga oliver olivia omar oscar pablo patricia patrick paul paula pavel pedro peter \
    philip pierre piotr priya rachel rafael rahul raj rajesh ravi rebecca ricardo richard robert roberto roger ryan sam \
    samantha samuel sandra sanjay sara sarah scott sean sebastian sergey sergio simon sofia sophia sophie stefan stephanie \
    stephen steve steven susan takashi tanya taro thomas tim timothy tom tony tyler victor victoria vikram vincent vladimir \
    wang wei william xin yan yuki yusuf zhang zoe";

/// Words of two or three syllables are common in Korean, so a name is told by both of its parts.
const KOREAN: &str = "[김박최강조윤장임한오서신권황안송류홍전고문양손배백허유남노하곽성차주우구이정]\
    (?:민준|서준|도윤|예준|시우|하준|지호|주원|지후|준우|준서|현우|지훈|건우|우진|선우|민재|현준|서연|서윤|지우|서현|하은|하윤|민서|지유|윤서|지민|\
    채원|수아|지아|은서|다은|예은|수빈|소윤|예린|유진|지은|지영|민지|수진|현정|은지|혜진|미영|영희|철수|영수|민수|성민|동현|준호|성호|상훈|정훈|재현|승현|태현|길동)";
const JAPANESE: &str = "(?:佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤|吉田|山田|佐々木|山口|松本|井上|木村|斎藤|清水|山崎|池田|橋本|阿部|石川)";
const CHINESE: &str = "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐韩冯邓曹彭張劉陳楊趙吳]";
const LATIN: &str =
    r"(?:\p{Lu}\. ?)*\p{Lu}\p{Ll}+(?:[ -](?:van |von |de |da |bin |Ó |Ní )?\p{Lu}(?:'\p{Lu})?\p{Ll}+){0,2}";
const CUES: &str = r"(?i:\b(?:ask|asked|cc|ping|contact|thanks|thanks to|notify|tell|written by|reviewed by|approved by|maintained by|owned by|(?-i:(?:Mr|Mrs|Ms|Dr)\.?)),? |(?:owner|author|maintainer|contact|reviewer|approver|assignee|on-?call)\**: ?\**|--(?:name|author) )";

/// In each, the first group is a name.
static PATTERNS: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    [
        format!(r"{CUES}({LATIN})"),
        // Scripts that have no capitals, and put spaces between words.
        format!(r"{CUES}([\p{{Lo}}\p{{M}}]{{2,12}}(?: [\p{{Lo}}\p{{M}}&&\P{{Hangul}}]{{2,12}})?)"),
        r"([\p{Lu}&&\P{Latin}]\p{Ll}+ \p{Lu}\p{Ll}+)".to_owned(),
        format!(r"(?:^|\P{{Hangul}})({KOREAN})"),
        r"(?:^|\P{Hangul})([김박최강조윤장임한오서신권황안송류홍전문양손배백허유남노하곽성차주우구이정]\p{Hangul}{2}) ?(?:님|씨|팀장|과장|대리|부장|차장|선임|책임|매니저)|(?:담당자?|작성자|문의) ?: ?(\p{Hangul}{3})(?:$|\P{Hangul})".to_owned(),
        format!(r"({JAPANESE} ?\p{{Han}}{{0,2}})|([\p{{Han}}\p{{Katakana}}]{{2,5}})(?:さん|くん)"),
        format!(r"({CHINESE}\p{{Han}}{{0,2}})(?:先生|女士|经理|老师|总监|同学)|(?:联系人?|负责人|作者|担当者?|找|请问)[: ]{{0,2}}({CHINESE}\p{{Han}}{{1,2}})"),
        r"((?:\p{Lu}\p{Ll}+ )??\p{Lu}\p{Ll}+)(?: said| says| asked| told| wrote| is (?:away|out of office|on call|on leave|on holiday|on vacation))\b".to_owned(),
    ]
    .map(|source| pattern(&source))
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    static CAPITALISED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b\p{Lu}\p{Ll}+\b( \p{Lu}(?:'\p{Lu})?\p{Ll}+\b)?"));
    let is_plausible =
        |range: &Range<usize>| text[range.clone()].split(' ').next().is_some_and(|first| !is_common(first));
    // A match may start with a sentence's first word, as in "If Ana is away".
    let without_first_word = |range: Range<usize>| match text[range.clone()].split_once(' ') {
        Some((first, _)) if is_in("If When Then And But So As", first) => {
            range.start + first.len() + 1..range.end
        }
        _ => range,
    };
    let matches = PATTERNS.iter().flat_map(|pattern| first_groups(pattern, text));
    let mut found: Vec<_> = matches.map(without_first_word).filter(is_plausible).collect();
    let mut from = 0;
    while let Some(words) = CAPITALISED.find_at(text, from) {
        let (first, second) = words.as_str().split_once(' ').unwrap_or((words.as_str(), ""));
        from = words.start() + first.len();
        let has_accent = !words.as_str().is_ascii() && !second.is_empty();
        // Such as `optim.Adam(`, or the month in a date.
        let is_code = text[..words.start()].ends_with(['.', '_']) || text[from..].starts_with(['(', '_']);
        if is_code || text[from..].trim_start_matches(' ').starts_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        if is_in(GIVEN, &first.to_lowercase()) || (has_accent && !is_common(first) && !is_also_a_word(first))
        {
            found.push(words.start()..if is_common(second) { from } else { words.end() });
        }
    }
    found
}
