//! The report's HTML.

use std::fmt::Write;
use std::io::Cursor;
use std::path::Path;

use base64::Engine;
use geometry::error::{Error, Result};
use image::{ImageFormat, RgbImage};
use rayon::prelude::*;

use super::picture::{PART_COLORS, SIZE, Subject};
use crate::base::text::{counted, escaped_html as escaped};
use crate::check::options::Stop;
use crate::check::units::Coordinates;
use crate::formats::output::write_whole;

/// The findings after this many are only listed.
const MAX_PICTURED: usize = 300;

const STYLE: &str = "\
body{font:16px/1.45 system-ui,sans-serif;color:#1d1d1d;background:#fff;max-width:58rem;margin:auto;padding:1rem}
h1{font-size:1.6rem;margin:0}h2{font-size:1.25rem;margin-top:2rem}h3{font-size:1rem;margin:0}
h3,td,li,p{overflow-wrap:anywhere}p{margin:.3rem 0}
.verdict{padding:.8rem 1rem;border-left:.5rem solid #187a3c;background:#e9f6ee;margin-bottom:1rem}
.verdict.failed{border-color:#c8141e;background:#fdecec}
table{border-collapse:collapse;width:100%;font-size:.92rem}
th,td{text-align:left;padding:.25rem .6rem .25rem 0;border-bottom:1px solid #ddd;vertical-align:top}
td:first-child,td.result{white-space:nowrap}.fails{color:#c8141e;font-weight:600}
section{border-top:1px solid #ccc;padding:1rem 0;break-inside:avoid}
.pictures{display:flex;flex-wrap:wrap;gap:.6rem}figure{margin:0;flex:1 1 18rem;max-width:440px}
img{width:100%;height:auto;border:1px solid #ddd;box-sizing:border-box}figcaption,footer,.facts{color:#555;font-size:.88rem}
i{display:inline-block;width:.85em;height:.85em;margin-right:.3em;print-color-adjust:exact}
";

/// One finding.
pub(crate) struct Exhibit {
    pub names: [String; 2],
    /// Its result, and its status against a baseline.
    pub result: String,
    pub fails: bool,
    /// What the two parts do, with no subject.
    pub description: String,
    pub facts: Vec<String>,
    /// There is none if a part is gone.
    pub subject: Option<Subject>,
}

pub(crate) struct Report {
    pub title: String,
    pub has_failed: bool,
    pub verdict: String,
    pub facts: Vec<String>,
    pub warnings: Vec<String>,
    /// What each input is for, its path, and a remark.
    pub inputs: Vec<[String; 3]>,
    pub exhibits: Vec<Exhibit>,
    pub coordinates: Coordinates,
}

fn swatch([r, g, b]: [u8; 3]) -> String {
    format!("<i style=\"background:rgb({r},{g},{b})\"></i>")
}

fn figure(picture: &RgbImage, caption: &str) -> String {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, ImageFormat::Png).expect("memory takes any write");
    let data = base64::prelude::BASE64_STANDARD.encode(bytes.into_inner());
    let [width, height] = SIZE;
    format!(
        "<figure><img alt=\"{caption}\" width=\"{width}\" height=\"{height}\" src=\"data:image/png;base64,{data}\">\
         <figcaption>{caption}</figcaption></figure>"
    )
}

impl Exhibit {
    fn result_html(&self) -> String {
        format!(
            "<span{}>{}</span>",
            if self.fails { " class=\"fails\"" } else { "" },
            escaped(&self.result)
        )
    }
}

impl Report {
    pub fn write(&self, path: &Path, stop: Stop) -> Result<()> {
        let pictured = self.exhibits.par_iter().enumerate().take(MAX_PICTURED).filter(|_| !stop());
        let sections: String =
            pictured.filter_map(|(index, it)| self.section(index + 1, it)).collect();
        if stop() {
            return Err(Error::interrupted("interrupted"));
        }
        let (headline, reason) = self.verdict.split_once('.').unwrap_or((&self.verdict, ""));
        let title = escaped(&self.title);
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\
             <title>{headline}: {title}</title><style>\n{STYLE}</style></head><body>\n\
             <div class=\"verdict{}\"><h1>{headline}: {title}</h1><p>{}</p></div>\n",
            if self.has_failed { " failed" } else { "" },
            escaped(reason.trim()),
        );
        self.facts.iter().for_each(|fact| _ = writeln!(page, "<p>{}</p>", escaped(fact)));
        self.warnings
            .iter()
            .for_each(|it| _ = writeln!(page, "<p class=\"facts\">Warning: {}</p>", escaped(it)));
        page += "<h2>Inputs</h2>\n<table>\n";
        for cells in &self.inputs {
            let [role, path, remark] = cells.each_ref().map(|it| escaped(it));
            _ = writeln!(page, "<tr><td>{role}</td><td>{path}</td><td>{remark}</td></tr>");
        }
        page += "</table>\n<h2>Findings</h2>\n";
        page += &self.table();
        page += &sections;
        _ = writeln!(
            page,
            "<footer>Written by collision-lab {}.</footer></body></html>",
            env!("CARGO_PKG_VERSION")
        );
        write_whole(path, &page)
    }

    fn table(&self) -> String {
        if self.exhibits.is_empty() {
            return "<p>There are none.</p>\n".into();
        }
        let mut table =
            "<table>\n<tr><th></th><th>Result</th><th>Parts</th><th>What they do</th></tr>\n"
                .to_owned();
        for (number, exhibit) in (1..).zip(&self.exhibits) {
            let [a, b] = exhibit.names.each_ref().map(|it| escaped(it));
            let link = match exhibit.subject.is_some() && number <= MAX_PICTURED {
                true => format!("<a href=\"#finding-{number}\">{number}</a>"),
                false => number.to_string(),
            };
            let (result, description) = (exhibit.result_html(), escaped(&exhibit.description));
            _ = writeln!(
                table,
                "<tr><td>{link}</td><td class=\"result\">{result}</td><td>{a}<br>{b}</td><td>{description}</td></tr>"
            );
        }
        table += "</table>\n";
        if self.exhibits.len() > MAX_PICTURED {
            let rest = counted(
                (self.exhibits.len() - MAX_PICTURED) as u64,
                "finding has",
                "findings have",
            );
            _ = writeln!(table, "<p>The last {rest} no picture.</p>");
        }
        table + "<h2>Pictures</h2>\n"
    }

    fn section(&self, number: usize, exhibit: &Exhibit) -> Option<String> {
        let subject = exhibit.subject.as_ref()?;
        let [a, b] = [0, 1].map(|side| swatch(PART_COLORS[side]) + &escaped(&exhibit.names[side]));
        let overlap = if subject.is_interfering { ". The overlap is red" } else { "" };
        let view = figure(
            &subject.view(&self.coordinates.upright()),
            "Both parts, with a ring at the finding",
        );
        let (cut, width) = subject.section();
        let cut = figure(
            &cut,
            &format!("A section through it, {} wide{overlap}", self.coordinates.length(width)),
        );
        Some(format!(
            "<section id=\"finding-{number}\"><h3>{number}. {a} and {b}</h3>\n<p>{}: they {}.</p>\n\
             <div class=\"pictures\">{view}{cut}</div>\n<p class=\"facts\">{}</p></section>\n",
            exhibit.result_html(),
            escaped(&exhibit.description),
            escaped(&exhibit.facts.join(" · ")),
        ))
    }
}
