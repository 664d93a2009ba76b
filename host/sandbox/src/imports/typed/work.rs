//! Completions and programs.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pinfold_interface::requests::model::ModelComplete;
use pinfold_interface::requests::process::{Invocation, ProcessExec};
use serde::Deserialize;

use super::Answer;
use crate::instance::State;
use crate::wit::generated::pinfold::extension::{model, process};

impl model::Host for State {
    async fn complete(&mut self, prompt: model::Prompt) -> Answer<model::Answer> {
        let request = ModelComplete {
            model: prompt.model,
            system: prompt.system,
            text: Some(prompt.text),
            max_tokens: prompt.max_tokens.map(Into::into),
            messages: None,
            tools: None,
            temperature: None,
            thinking: None,
            stream: None,
        };
        self.ask_for(request).await
    }
}

impl process::Host for State {
    async fn exec(&mut self, given: process::Invocation) -> Answer<process::Outcome> {
        #[derive(Deserialize)]
        struct Ended {
            code: Option<i32>,
            stdout: String,
            stderr: String,
        }
        let invocation = Invocation {
            program: given.program,
            arguments: Some(given.arguments),
            folder: given.folder.map(Into::into),
            environment: Some(given.environment.into_iter().collect()),
            timeout_ms: given.timeout_ms.map(Into::into),
        };
        let stdin = Some(BASE64_STANDARD.encode(given.stdin));
        Ok(
            match self
                .ask_for::<Ended, _>(ProcessExec { invocation, stdin })
                .await?
            {
                Ok(ended) => Ok(process::Outcome {
                    code: ended.code,
                    stdout: BASE64_STANDARD.decode(ended.stdout)?,
                    stderr: BASE64_STANDARD.decode(ended.stderr)?,
                }),
                Err(error) => Err(error),
            },
        )
    }
}
