//! Any source file as one JavaScript function expression.

use std::path::Path;

use oxc_allocator::Allocator;
use oxc_codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc_diagnostics::Diagnostics;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use oxc_transformer::{TransformOptions, Transformer};

use super::link;

/// Strips types and turns imports and exports into calls; an error names the file and line.
pub fn to_script(path: &Path, text: &str) -> Result<String, String> {
    let text = text.trim_start_matches('\u{feff}');
    let kind = SourceType::from_path(path).unwrap_or(SourceType::unambiguous());
    let stripped;
    let (text, kind) = if kind.is_typescript() {
        stripped = strip_types(path, text, kind, false)?.0;
        (stripped.as_str(), SourceType::unambiguous())
    } else {
        (text, kind)
    };
    let allocator = Allocator::default();
    let parsed = parse(&allocator, path, text, kind)?;
    let is_module =
        parsed.module_record.has_module_syntax || parsed.program.source_type.is_module();
    Ok(link::to_function(&parsed.program, is_module))
}

/// For each line of `text` without its types, the line that it came from, counted from 1.
pub fn lines(path: &Path, text: &str) -> Option<Vec<u32>> {
    let (text, kind) = (
        text.trim_start_matches('\u{feff}'),
        SourceType::from_path(path).ok()?,
    );
    Some(strip_types(path, text, kind, true).ok()?.1)
}

fn strip_types(
    path: &Path,
    text: &str,
    kind: SourceType,
    maps_lines: bool,
) -> Result<(String, Vec<u32>), String> {
    let allocator = Allocator::default();
    let mut program = parse(&allocator, path, text, kind)?.program;
    let scoping = SemanticBuilder::new()
        .with_enum_eval(true)
        .build(&program)
        .semantic
        .into_scoping();
    let transformed = Transformer::new(&allocator, path, &TransformOptions::default())
        .build_with_scoping(scoping, &mut program);
    check(path, text, &transformed.diagnostics)?;
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: maps_lines.then(|| path.to_owned()),
        ..CodegenOptions::default()
    };
    let generated = Codegen::new().with_options(options).build(&program);
    let mut lines = Vec::new();
    for token in generated.map.iter().flat_map(|map| map.get_tokens()) {
        if lines.len() <= token.get_dst_line() as usize {
            lines.resize(token.get_dst_line() as usize + 1, token.get_src_line() + 1);
        }
    }
    Ok((generated.code, lines))
}

fn parse<'a>(
    allocator: &'a Allocator,
    path: &Path,
    text: &'a str,
    kind: SourceType,
) -> Result<ParserReturn<'a>, String> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(allocator, text, kind)
        .with_options(options)
        .parse();
    check(path, text, &parsed.diagnostics)?;
    Ok(parsed)
}

fn check(path: &Path, text: &str, diagnostics: &Diagnostics) -> Result<(), String> {
    let Some(error) = diagnostics.errors().next() else {
        return Ok(());
    };
    let offset = error
        .labels
        .first()
        .map_or(0, |label| label.offset() as usize);
    let line = 1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count();
    Err(format!("{}:{line}: {}", path.display(), error.message))
}
