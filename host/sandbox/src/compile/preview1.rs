//! Programs for WASI preview 1, made into components so that one set of imports decides for all.

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
};
use wasm_encoder::{EntityType, ImportSection, Module, RawSection};
use wasmparser::{ImportSectionReader, Parser, Payload};
use wit_component::ComponentEncoder;

use super::ComponentError;
use super::source::cause;

/// At the version that the adapter declares.
const EXIT_WITH_CODE: (&str, &str) = ("wasi:cli/exit@0.2.12", "exit-with-code");

pub(super) fn adapt(module: &[u8], name: String) -> Result<Vec<u8>, ComponentError> {
    let module = match prepare(module) {
        Ok(Some(module)) => module,
        Ok(None) => return Err(ComponentError::CoreModule { name }),
        Err(error) => return Err(ComponentError::invalid(name, cause(&error))),
    };
    let adapter = WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER;
    (ComponentEncoder::default().module(&module))
        .and_then(|encoder| encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter))
        .and_then(|mut encoder| encoder.encode())
        .map_err(|error| ComponentError::Mismatch {
            name,
            cause: cause(&error),
        })
}

/// None if it is no program. The adapter would turn every status but 0 into 1, so exits go past it.
fn prepare(bytes: &[u8]) -> wasmparser::Result<Option<Vec<u8>>> {
    let (mut module, mut has_start) = (Module::new(), false);
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        if let Payload::ExportSection(exports) = &payload {
            has_start |=
                (exports.clone().into_iter().map_while(Result::ok)).any(|one| one.name == "_start");
        }
        if let Payload::ImportSection(section) = payload {
            module.section(&redirect_exit(section)?);
        } else if let Some((id, range)) = payload.as_section()
            && let Some(data) = bytes.get(range)
        {
            module.section(&RawSection { id, data });
        }
    }
    Ok(has_start.then(|| module.finish()))
}

fn redirect_exit(section: ImportSectionReader) -> wasmparser::Result<ImportSection> {
    let mut imports = ImportSection::new();
    for import in section.into_imports() {
        let import = import?;
        let (module, name) = match (import.module, import.name) {
            (WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, "proc_exit") => EXIT_WITH_CODE,
            other => other,
        };
        // Only a type from another module's space fails to convert, and the parser gives none.
        if let Ok(kind) = EntityType::try_from(import.ty) {
            imports.import(module, name, kind);
        }
    }
    Ok(imports)
}
