//! Charts, as SVG. Colours come from the style sheet, so both themes work.

use maud::{Markup, html};

use renga_review::audit::bands::Band;

/// A bar for each count, oldest first. `start` says how long ago the first was.
pub fn bars(label: &str, counts: &[usize], start: &str) -> Markup {
    const HEIGHT: f64 = 100.0;
    let most = counts.iter().copied().max().unwrap_or(0);
    html! {
        figure.bars {
            div.axis { span { (label) } span { "peak " (most) } }
            svg role="img" aria-label=(format!("{label}: {counts:?}")) viewBox={ "0 0 " (counts.len() * 10) " 100" } preserveAspectRatio="none" {
                @for (place, count) in counts.iter().enumerate() {
                    @let height = HEIGHT * *count as f64 / most.max(1) as f64;
                    rect x=(place * 10 + 1) y=(format!("{:.1}", HEIGHT - height)) width="8" height=(format!("{height:.1}")) { title { (count) } }
                }
            }
            div.axis { span { (start) } span { "now" } }
        }
    }
}

/// The share that was kept against the confidence that was claimed. On the diagonal they agree.
pub fn calibration(bands: &[Band]) -> Markup {
    let (x, y) = (
        |share: f64| format!("{:.1}", 44.0 + 200.0 * share),
        |share: f64| format!("{:.1}", 174.0 - 160.0 * share),
    );
    let point = |band: &Band| Some((band.mean_confidence()?, band.counts.accepted, band.counts.judged()));
    let points: Vec<_> = bands.iter().filter_map(point).collect();
    let words = |&(confidence, kept, judged): &(f64, usize, usize)| {
        format!("at confidence {confidence:.2}, {kept} of {judged} kept")
    };
    html! {
        svg.calibration role="img" aria-label=(points.iter().map(words).collect::<Vec<_>>().join("; ")) viewBox="0 0 260 214" {
            @for share in [0.0, 0.5, 1.0] {
                line.grid x1=(x(0.0)) x2=(x(1.0)) y1=(y(share)) y2=(y(share)) {}
                text x="36" y=(y(share - 0.025)) text-anchor="end" { (share * 100.0) "%" }
                text x=(x(share)) y="192" text-anchor="middle" { (share) }
            }
            line.ideal x1=(x(0.0)) y1=(y(0.0)) x2=(x(1.0)) y2=(y(1.0)) {}
            text x=(x(0.5)) y="209" text-anchor="middle" { "confidence claimed" }
            @for point @ &(confidence, kept, judged) in &points {
                circle cx=(x(confidence)) cy=(y(kept as f64 / judged as f64)) r=(format!("{:.1}", (3.0 + (judged as f64).sqrt()).min(12.0))) { title { (words(point)) } }
            }
        }
    }
}
