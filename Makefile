# make train [GAMES=list.csv] [STEPS=1e6] [AGENT=ppo] [CONFIG="a.yaml b.yaml"] [ARGS="--resume"]
# Without PYTHON, an environment that exists is used as it is, and a new one is made by python3.
PYTHON ?=
VENV ?= .venv
# pip's arguments for torch. The default is the CPU build, or CUDA's if there is an NVIDIA GPU.
TORCH ?=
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
# The defaults of GAME and STATE are for demo and contest, so train takes only those that are given.
given = $(filter command line,$(origin $(1)))
LEVEL_FLAGS = $(if $(call given,GAME),--game "$$GAME") $(if $(call given,STATE),--state "$$STATE")
LOOPER_DEMO = --game Looper-Genesis --state MillZone.Act1 --episodes 20
DEMO_LEVEL = $(if $(call given,GAME)$(call given,STATE),--game "$$GAME" --state "$$STATE",$(LOOPER_DEMO))
DOCKER ?= docker
# stable-retro has no wheel for Linux on ARM, so on Apple silicon these images are emulated.
WITH_EMULATOR := --platform linux/amd64
BIN := $(VENV)/bin

# Recipes read these from the environment, so that a name with spaces or quotes stays one word.
export AGENT GAMES STEPS CONFIG CHECKPOINT GAME STATE TORCH

.PHONY: help demo-setup install setup demo train test test-quick test-slow lint bench results race doctor practice generated image contest test-images

help:
	@echo 'make demo     set up, then film pathfinder finishing a level of Looper (or GAME= and STATE=)'
	@echo 'make train    set up, then train (GAMES= or GAME= and STATE=, STEPS=, AGENT=, CONFIG=, ARGS=)'
	@echo 'make install  set up every sonic-agents command (PYTHON=, TORCH=)'
	@echo 'make setup    the same, with the development tools and every extra'
	@echo 'make test     set up, then run the tests (test-quick: the quick ones; test-slow: the long ones)'
	@echo 'make lint     ruff, mypy and the import contract'
	@echo 'make bench    measure speed beside the stock baseline'
	@echo 'make results  train and score every agent, and write the tables; it resumes'
	@echo 'make race     time to a score, against the stock baseline'
	@echo 'make doctor   check this set-up and play each imported game'
	@echo 'make image    build an agent image (AGENT=, CHECKPOINT=)'
	@echo 'make contest  run that image against the referee (GAME=, STATE=, STEPS=)'
	@echo 'make test-images  build and play every image'
	@echo 'make generated  write the config keys in the manual, and the Dockerfiles that are alike'
	@echo 'make practice rebuild the practice games (needs gcc-m68k-linux-gnu)'

INSTALL = @sh scripts/make_venv.sh "$(VENV)" "$(PYTHON)" && $(BIN)/python scripts/fill_venv.py --torch="$$TORCH"

demo-setup:
	$(INSTALL) demo

install:
	$(INSTALL) package

setup:
	$(INSTALL) dev

# Pathfinder needs torch only if it is given a checkpoint.
demo: $(if $(filter --checkpoint%,$(ARGS)),install,demo-setup)
	@$(BIN)/sonic-agents record pathfinder --checkpoint none $(DEMO_LEVEL) --out demo.mp4 $(ARGS)

train: install
	@CONFIG=$${CONFIG:-$(DEFAULT_CONFIG)}; \
	if [ -f "$$CONFIG" ]; then set -- "$$CONFIG"; else set -f -- $$CONFIG; fi; \
	exec $(BIN)/sonic-agents train "$$AGENT" $${GAMES:+--games "$$GAMES"} $(LEVEL_FLAGS) \
		$${STEPS:+--steps "$$STEPS"} $${CONFIG:+--config "$$@"} $(ARGS)

# Many tests wait on processes and sockets, so it takes three test processes to fill two cores.
# Left to spin, torch's idle threads would take the cores from the other test processes.
PYTEST = OMP_WAIT_POLICY=PASSIVE $(BIN)/python -m pytest --numprocesses 3 --dist worksteal

test: setup
	$(PYTEST) $(ARGS)

test-quick: setup
	$(PYTEST) --numprocesses 2 @tests/quick.txt $(ARGS)

test-slow: setup
	$(PYTEST) -m slow $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench doctor: install
	@$(BIN)/sonic-agents $@ $(ARGS)

results race: install
	@$(BIN)/python -m experiments.$@ $(ARGS)

practice: install
	$(BIN)/python -m practice.build $(ARGS)

generated: install
	$(BIN)/python scripts/generate.py

image:
	@case "$$AGENT" in *:*) echo "For your own agent: sonic-agents image $$AGENT --out DIR" >&2; exit 2;; esac; \
	name=$$AGENT; test -f "docker/$$name.Dockerfile" || { name=agent; set -- --build-arg "AGENT=$$AGENT"; }; \
	case "$$name $(filter %train,$(ARGS))" in referee*|worker*|*train) set -- "$$@" $(WITH_EMULATOR);; esac; \
	$(DOCKER) build -f "docker/$$name.Dockerfile" -t "sonic-agents-$$AGENT" "$$@" \
		$${CHECKPOINT:+--build-arg "CHECKPOINT=$$CHECKPOINT"} \
		$${TORCH:+--build-arg "TORCH=$$TORCH"} $(ARGS) .

# Without CHECKPOINT, an image that exists is played as it is, with the weights that it holds.
# An older Compose cannot abort on a failure, and exits 0 after one, so both exit codes are checked.
contest:
	@$(DOCKER) compose version >/dev/null || { echo 'make contest needs Docker Compose 2 or later.' >&2; exit 2; }
	@if [ -n "$$CHECKPOINT" ] || ! $(DOCKER) image inspect "sonic-agents-$$AGENT" >/dev/null 2>&1; \
	then $(MAKE) image; else echo "Playing the existing image. To rebuild it: make image"; fi
	$(DOCKER) build $(WITH_EMULATOR) -f docker/referee.Dockerfile -t sonic-agents-referee $(ARGS) .
	@mkdir -p results
	export STEPS="$${STEPS:-20000}" ROMS="$$(cd "$${SONIC_AGENTS_ROMS:-roms}" && pwd)"; \
	compose='$(DOCKER) compose -p sonic-agents -f docker/compose.yaml'; \
	abort=$$($$compose up --help | grep -o -m 1 -e --abort-on-container-failure); \
	$$compose up $$abort && codes=$$($(DOCKER) wait $$($$compose ps --all --quiet)) \
		&& [ "$$(echo $$codes)" = "0 0" ]; \
	status=$$?; $$compose down --volumes; exit $$status

test-images: install
	SONIC_AGENTS=$(BIN)/sonic-agents scripts/test_images.sh
