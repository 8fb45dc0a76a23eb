"""`doctor`'s check that everything loads. `.ci/load_commands` runs it under other Pythons."""

import subprocess
import sys

from sonic_agents.cli import doctor, levels


def test_doctor_fails_if_a_command_cannot_load(cli, monkeypatch):
    monkeypatch.setattr(doctor, "run_checks", lambda steps: [])
    code, out, _ = cli("doctor")
    assert (code, out.count("load under Python")) == (0, 2), out

    # argparse finds this only as it formats the help.
    monkeypatch.setattr(levels, "add_arguments", lambda parser: parser.add_argument("x", help="%z"))
    code, out, _ = cli("doctor")
    assert code == 1 and "FAIL  commands that cannot load: levels." in out


def test_without_torch_every_help_shows_and_the_rest_names_the_fix():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'stable_baselines3']));"
        "from sonic_agents.cli import loading; from sonic_agents.cli.main import main;"
        "print(*loading.check_commands(), *loading.check_agents(), sep='\\n');"
        "sys.exit(main(['train', 'maml']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    commands, *agents = done.stdout.splitlines()
    assert commands.startswith("('ok'"), commands
    assert "maml" in agents[0] and "torch is not installed" in agents[0] and len(agents) <= 2
    assert done.returncode == 2 and "make install" in done.stderr
