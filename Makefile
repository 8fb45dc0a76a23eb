# make train [GAMES=list.csv] [STEPS=1e6] [AGENT=ppo] [CONFIG="a.yaml b.yaml"] [ARGS="--resume"]
PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
AGENT = ppo
GAMES =
STEPS =
CONFIG =
ARGS =
CHECKPOINT =
GAME = Dasher-Genesis
STATE = MeadowZone.Act3
# A resumed run has its own config, and a checkpoint its own network.
DEFAULT_CONFIG = $(if $(filter-out ppo,$(AGENT))$(filter --resume --checkpoint% --config%,$(ARGS)),,ppo_endless.yaml)
DOCKER ?= docker
# stable-retro has no wheel for Linux on ARM, so on Apple silicon these images are emulated.
WITH_EMULATOR := --platform linux/amd64
BIN := $(VENV)/bin
READY := $(VENV)/.installed

# Recipes read these from the environment, so that a name with spaces or quotes stays one word.
export AGENT GAMES STEPS CONFIG CHECKPOINT GAME STATE

.PHONY: help demo setup train test lint bench results race doctor practice generated image contest test-images

help:
	@echo 'make demo     set up, then film pathfinder finishing a level that it has never seen (STATE=)'
	@echo 'make train    set up, then train (GAMES=, STEPS=, AGENT=, CONFIG=, ARGS=)'
	@echo 'make test     set up, then run the tests'
	@echo 'make lint     ruff, mypy and the import contract'
	@echo 'make bench    measure speed beside the stock baseline'
	@echo 'make results  train and score every agent, and write the tables; it resumes'
	@echo 'make race     time to a score, against the stock baseline'
	@echo 'make doctor   check this set-up and play each imported game'
	@echo 'make image    build an agent image (AGENT=, CHECKPOINT=)'
	@echo 'make contest  run that image against the referee (GAME=, STATE=, STEPS=)'
	@echo 'make test-images  build and play every image'
	@echo 'make generated  write the config keys in the manual, and the Dockerfiles that are alike'
	@echo 'make practice rebuild the practice game (needs gcc-m68k-linux-gnu)'

setup: $(READY)

# The pip of a new Python 3.10 environment rejects PyTorch's own index, so it is upgraded first.
$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 14))' \
		|| { echo 'Python 3.10 to 3.14 is needed. Choose one with: make PYTHON=python3.12' >&2; exit 2; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=23.2.1'
	$(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

demo: $(READY)
	@$(BIN)/sonic-agents record pathfinder --checkpoint none --game "$$GAME" --state "$$STATE" \
		--out demo.mp4 $(ARGS)

train: $(READY)
	@CONFIG=$${CONFIG:-$(DEFAULT_CONFIG)}; \
	if [ -f "$$CONFIG" ]; then set -- "$$CONFIG"; else set -f -- $$CONFIG; fi; \
	exec $(BIN)/sonic-agents train "$$AGENT" $${GAMES:+--games "$$GAMES"} \
		$${STEPS:+--steps "$$STEPS"} $${CONFIG:+--config "$$@"} $(ARGS)

# Many tests wait on processes and sockets, so it takes three test processes to fill two cores.
# Left to spin, torch's idle threads would take the cores from the other test processes.
test: $(READY)
	OMP_WAIT_POLICY=PASSIVE $(BIN)/python -m pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench doctor: $(READY)
	@$(BIN)/sonic-agents $@ $(ARGS)

results race: $(READY)
	@$(BIN)/python -m experiments.$@ $(ARGS)

practice: $(READY)
	$(BIN)/python -m practice.build $(ARGS)

generated: $(READY)
	$(BIN)/python scripts/generate.py

image:
	@case "$$AGENT" in *:*) echo "For your own agent: sonic-agents image $$AGENT --out DIR" >&2; exit 2;; esac; \
	name=$$AGENT; test -f "docker/$$name.Dockerfile" || { name=agent; set -- --build-arg "AGENT=$$AGENT"; }; \
	case "$$name $(filter %train,$(ARGS))" in referee*|worker*|*train) set -- "$$@" $(WITH_EMULATOR);; esac; \
	$(DOCKER) build -f "docker/$$name.Dockerfile" -t "sonic-agents-$$AGENT" "$$@" \
		$${CHECKPOINT:+--build-arg "CHECKPOINT=$$CHECKPOINT"} \
		$(if $(filter command line,$(origin TORCH)),--build-arg "TORCH=$(TORCH)") $(ARGS) .

# Without CHECKPOINT, an image that exists is played as it is, with the weights that it holds.
contest:
	@if [ -n "$$CHECKPOINT" ] || ! $(DOCKER) image inspect "sonic-agents-$$AGENT" >/dev/null 2>&1; \
	then $(MAKE) image; else echo "Playing the existing image. To rebuild it: make image"; fi
	$(DOCKER) build $(WITH_EMULATOR) -f docker/referee.Dockerfile -t sonic-agents-referee $(ARGS) .
	@mkdir -p results
	export STEPS="$${STEPS:-20000}" ROMS="$$(cd "$${SONIC_AGENTS_ROMS:-roms}" && pwd)"; \
	compose='$(DOCKER) compose -p sonic-agents -f docker/compose.yaml'; \
	$$compose up --abort-on-container-failure; status=$$?; $$compose down --volumes; exit $$status

test-images: $(READY)
	SONIC_AGENTS=$(BIN)/sonic-agents scripts/test_images.sh
