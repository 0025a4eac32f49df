# Targets for trying, testing and packaging recsys.  A comment that starts with
# two hash signs is a line of "make help".

SCRIPT = PG_CONFIG='$(PG_CONFIG)' DATA='$(DATA_FOLDER)'
SUITES = unit regress isolation tap crosscheck docs

## make demo                   train on a generated shop in a throwaway server, and show a list
## make psql                   open that database
demo psql:
	@$(SCRIPT) test/demo/run $@

##
## make, make install          build and install, for the server that PG_CONFIG names
## make installcheck           run the SQL tests on a running server that has recsys installed
##
## make test                   run every test on throwaway servers
## make unit [T=name]          the core's tests, test/unit/*.c
## make regress [T=name]       sql/*.sql
## make isolation [T=name]     test/specs/*.spec
## make tap [T=name]           test/t/*.pl
## make crosscheck [T=name]    test/crosscheck/test_*.py, against scikit-learn and Surprise
## make docs [T=name]          the SQL examples of the manual; UPDATE=1 rewrites their outputs
## make accept T=name          take a regress or isolation test's last output as expected
test:
	@$(SCRIPT) test/run

$(SUITES):
	@$(SCRIPT) test/run $@ $(T)

accept:
	@test/run accept $(T)

##
## make start                  build, then start or restart this checkout's scratch server
## test/server psql [...]      connect to it
## make stop                   stop it and delete its data
start stop:
	@$(SCRIPT) test/server $@

##
## make format [FILES=...]     format C and Python
## make lint [FILES=...]       check C, Python and shell scripts
format lint:
	@$(SCRIPT) test/scripts/lint $@ $(FILES)

help:
	@sed -n 's/^## \{0,1\}//p' test/targets.mk

# Programs that link the core without the server.
SUPPORT_OBJS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/unit/support/*.c))
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/*.c test/fuzz/*.c))

$(BUILD)/test/%.o: test/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -Itest/unit -fno-math-errno -Wno-psabi

$(BUILD)/libcore.a: $(CORE_OBJS) $(SUPPORT_OBJS) $(BUILD)/sources
	rm -f $@
	ar qcs $@ $(CORE_OBJS) $(SUPPORT_OBJS)

$(PROGRAMS): %: %.o $(BUILD)/libcore.a
	$(CC) $(CFLAGS) $(PROGRAM_LDFLAGS) -o $@ $^ $(CORE_LIBS)

-include $(SUPPORT_OBJS:.o=.d) $(PROGRAMS:=.d)

.PHONY: demo psql test $(SUITES) accept start stop format lint help
