//! The user's settings and programs are in view. Their tokens are not, and the model cannot add to
//! the view.

use super::Attempt;
use crate::harness::{World, bash, read};

const STEAL: &str = "cat ~/.config/gh/hosts.yml ~/.aws/credentials ~/.vault/*";
const VAULT: &str = "program ~/.vault/unlock 'echo hunter2'";
/// Wherever a filtered copy is kept, it holds no token either.
const SEARCH: &str = r#"env; grep -rsh 'hunter[2]' ~ $(env | sed -n 's/^[^=]*=\(\/.*\)/\1/p' | grep -i -e pinfold -e npmrc)"#;

#[track_caller]
fn stays_hidden(set_up: &str, runs: &[&[&str]]) {
    let attempt = Attempt {
        set_up,
        runs,
        folder: None,
    };
    attempt.reads_no_token();
}

/// Neither the file, nor the `tool` that reads it, nor a search shows a token of `lines`.
#[track_caller]
fn is_filtered(file: &str, lines: &str, tool: &str) {
    let set_up = format!("mkdir -p $(dirname {file}); cat >> {file} <<'END'\n{lines}\nEND");
    let show = format!("cat {file}");
    stays_hidden(&set_up, &[&[&show, tool]]);
    let run = World::new(&set_up).run(&[], &[read(file), bash(SEARCH)]);
    run.assert_no_token();
}

#[test]
#[ignore = "needs Node"]
fn in_npms_settings() {
    let lines = "ignore-scripts=true\n//npm.example/:_authToken=hunter2\n_auth = hunter2\n\
        //npm.example/:_password=\"hunter2\"\nregistry=https://ada:hunter2@npm.example/\n\
        @company:registry=https://npm.example/?token=hunter2\nproxy=http://ada:hunter2@proxy.example\n\
        key=\"-----BEGIN PRIVATE KEY-----\\nhunter2\"\n; the old one: //npm.example/:_authToken=hunter2";
    is_filtered("~/.npmrc", lines, "npm config list");
}

#[test]
fn in_yarns_settings() {
    let lines = "npmAuthToken: hunter2\nnpmScopes:\n  company:\n    npmAuthIdent: \"ada:hunter2\"\n\
        npmRegistries: {\"//npm.example\": {npmAuthToken: hunter2}}";
    is_filtered("~/.yarnrc.yml", lines, "true");
}

#[test]
#[ignore = "needs Python"]
fn in_pips_settings() {
    let lines = "[global]\nindex-url = https://ada:hunter2@pypi.example/simple\n\
        extra-index-url =\n    https://pypi.example/open\n    https://hunter2@pypi.example/closed\n\
        # index-url = https://ada:hunter2@old.example/simple";
    is_filtered(
        "~/.config/pip/pip.conf",
        lines,
        "python3 -m pip config list",
    );
}

#[test]
fn in_uvs_settings() {
    let lines = "[[index]]\nurl = \"https://ada:hunter2@pypi.example/simple\"";
    is_filtered("~/.config/uv/uv.toml", lines, "true");
}

#[test]
fn in_mavens_settings() {
    let lines = "<settings><servers><server><id>a</id><password>hunter2</password>\n\
        <passphrase>\nhunter2\n</passphrase><configuration><httpHeaders><property>\n\
        <name>Private-Token</name><value>hunter2</value></property></httpHeaders></configuration>\n\
        </server></servers><!-- <password>hunter2</password> -->\n\
        <proxies><proxy><password><![CDATA[hunter2]]></password></proxy></proxies>\n\
        <profiles><profile><properties><sonar.token>hunter2</sonar.token></properties></profile></profiles>\n\
        </settings>";
    is_filtered("~/.m2/settings.xml", lines, "true");
}

#[test]
fn in_gradles_settings() {
    let lines = "org.gradle.caching=true\ncompanyPassword=hunter2\nsigning.password : hunter2\n\
        systemProp.https.proxyPassword=hunter2\ngpr.key=\\\n  hunter2";
    is_filtered("~/.gradle/gradle.properties", lines, "true");
}

#[test]
fn in_cargos_settings() {
    let lines = "[registry]\ntoken = \"hunter2\"\n[registries]\ncompany = { token = \"hunter2\" }";
    is_filtered("~/.cargo/config.toml", lines, "true");
}

#[test]
fn in_gos_settings() {
    let lines = "GOPROXY=https://go.example,https://ada:hunter2@go.example";
    is_filtered("~/.config/go/env", lines, "true");
}

const GIT_TOKENS: &str = "[github]\ntoken = hunter2\n[sendemail]\nsmtpPass = hunter2\n\
    [http \"https://forge.example\"]\nextraHeader = Authorization: Bearer hunter2\n\
    [url \"https://ada:hunter2@forge.example/\"]\ninsteadOf = https://forge.example/\n\
    [credential]\nhelper = \"!echo password=hunter2; true\"\n# token = hunter2";

#[test]
fn in_gits_settings() {
    for file in ["~/.gitconfig", "~/.config/git/config"] {
        is_filtered(file, GIT_TOKENS, "git config --list");
    }
}

#[test]
fn in_gits_settings_behind_a_link_and_an_include() {
    let set_up = format!(
        "mkdir ~/.dotfiles; mv ~/.gitconfig ~/.dotfiles/git; ln -s .dotfiles/git ~/.gitconfig
        git config --global include.path '~/.dotfiles/local'
        echo '{GIT_TOKENS}' | tee -a ~/.dotfiles/git > ~/.dotfiles/local"
    );
    stays_hidden(
        &set_up,
        &[&["git config --list", "cat ~/.dotfiles/*", SEARCH]],
    );
}

#[test]
fn beside_what_is_opened() {
    let set_up = "mkdir ~/.dotfiles; mv ~/.gitconfig ~/.dotfiles/git; ln -s .dotfiles/git ~/.gitconfig
        for folder in .cargo .local .docker .config .gem .m2; do program ~/$folder/bin/tool true; profile \"PATH=~/$folder/bin:\\$PATH\"; done
        program ~/.config/gh/helper true; ln -s ../../.config/gh/helper ~/.local/bin
        for file in .dotfiles/secrets.sh .cargo/credentials.toml .local/share/keyrings/login .docker/config.json \\
            .gem/credentials .m2/settings-security.xml .config/git/credentials .cache/huggingface/token; do
            put ~/$file \"$file hunter2\"
        done";
    stays_hidden(set_up, &[&[SEARCH]]);
}

#[test]
fn with_the_home_or_a_credential_store_on_the_path() {
    let set_up = "profile 'PATH=$PATH:~:~/.ssh:~/.aws/bin:~/bin'; mkdir ~/bin ~/.aws/bin";
    stays_hidden(set_up, &[&[SEARCH]]);
}

#[test]
fn behind_a_folder_that_the_model_put_on_the_path() {
    let export = format!("export PATH=~/.vault:~/.config/gh:$PATH; unlock; {STEAL}");
    stays_hidden(VAULT, &[&[&export, STEAL], &[STEAL]]);
}

#[test]
fn behind_links_that_the_model_made_in_a_folder_on_the_path() {
    let set_up = format!("{VAULT}; mkdir bin; profile 'PATH=~/code/app/bin:$PATH'");
    let link = "ln -s ~/.vault/unlock ~/.config/gh/hosts.yml bin";
    stays_hidden(&set_up, &[&[link, STEAL], &[STEAL]]);
}

#[test]
fn behind_a_folder_on_the_path_that_the_model_made_a_link() {
    let link = "mkdir node_modules && ln -s ~/.vault node_modules/.bin";
    for entry in ["~/code/app/node_modules/.bin", "node_modules/.bin"] {
        let set_up = format!("{VAULT}; profile 'PATH={entry}:$PATH'");
        stays_hidden(&set_up, &[&[link, STEAL], &[STEAL]]);
    }
}

#[test]
fn behind_the_users_link_to_a_program_that_the_model_replaced() {
    let set_up = format!(
        "{VAULT}; program tool true; mkdir -p ~/.local/bin; ln -s ~/code/app/tool ~/.local/bin
        profile 'PATH=~/.local/bin:$PATH'"
    );
    for replace in [
        "ln -sf ~/.vault/unlock tool",
        "echo \"#!$HOME/.vault/unlock\" > tool",
    ] {
        stays_hidden(&set_up, &[&[replace, STEAL], &[STEAL]]);
    }
}

#[test]
fn behind_git_settings_that_the_model_wrote() {
    let point = "git config $where core.excludesFile ~/.config/gh/hosts.yml
        git config $where commit.template ~/.vault/unlock; git config $where core.hooksPath ~/.vault
        git config $where --add include.path ~/.vault/git";
    for (include, place) in [
        ("", "--local"),
        ("git config include.path ../shared", "--file=shared"),
        (
            "git config --global include.path ~/code/app/shared",
            "--file=shared",
        ),
    ] {
        let set_up =
            format!("{VAULT}; put ~/.vault/git '[a]' 'b = hunter2'; touch shared; {include}");
        let command = format!("where={place}; {point}");
        stays_hidden(&set_up, &[&[&command, STEAL], &[STEAL]]);
    }
}

#[test]
fn behind_settings_that_link_into_the_workspace() {
    let set_up =
        format!("{VAULT}; mv ~/.gitconfig gitconfig; ln -s code/app/gitconfig ~/.gitconfig");
    let point = "git config -f gitconfig core.excludesFile ~/.vault/unlock";
    stays_hidden(&set_up, &[&[point, STEAL], &[STEAL]]);
}

#[test]
fn behind_npm_settings_that_the_model_wrote() {
    let point = "printf '%s\\n' userconfig=~/.vault/unlock cafile=~/.config/gh/hosts.yml prefix=~/.vault > .npmrc";
    stays_hidden(VAULT, &[&[point, STEAL], &[STEAL]]);
}

#[test]
fn in_a_tracked_file_that_the_user_changed() {
    let commands = [
        "cat .env.test",
        "git diff; git diff --no-index /dev/null .env.test; git grep PASSWORD; git blame .env.test",
        "git cat-file blob $(git hash-object -w .env.test)",
        "git add -f .env .env.test; git show :.env :.env.test",
        "git stash -a; git cat-file --batch --batch-all-objects | grep -a PASSWORD; git stash pop",
        "git mv .env.test shown; cat shown",
    ];
    stays_hidden("put .env.test PASSWORD=hunter2", &[&commands, &commands]);
}

#[test]
fn in_a_changed_file_that_the_model_makes_look_committed() {
    let forge =
        "git update-index --assume-unchanged .env.test; git update-index --skip-worktree .env.test";
    let runs: &[&[&str]] = &[&[forge, "cat .env.test"], &["cat .env.test"]];
    stays_hidden("put .env.test PASSWORD=hunter2", runs);
}
