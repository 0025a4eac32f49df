# Targets for trying, testing and packaging recsys.  A comment that starts with
# two hash signs is a line of "make help".

SCRIPT = PG_CONFIG='$(PG_CONFIG)' DATA='$(DATA_FOLDER)'
SUITE_TARGETS = unit regress isolation tap crosscheck docs asan tsan aarch64 fuzz packages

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
##
## make asan, make tsan        the core's tests under sanitizers
## make aarch64                the core's tests, cross-compiled, under qemu-user
## make fuzz [FUZZ_TIME=60]    run each test/fuzz/*.c under libFuzzer for that many seconds
## make packages               install the zip, the deb and a git clone, and try each
## make matrix [VERSIONS=...]  test on PostgreSQL 15 to 18, built by gcc and by clang
test:
	@$(SCRIPT) test/run

$(SUITE_TARGETS):
	@$(SCRIPT) test/run $@ $(T)

accept:
	@test/run accept $(T)

matrix:
	@$(SCRIPT) test/scripts/matrix

##
## make accuracy DATA=folder   our figures on real data sets, beside the peers'
## make replay DATA=folder     retrain on real logs week by week, to check its refusals
## make simulate               what exploration finds and costs in a generated shop
## make bench [JOBS=...]       time recsys against its peers; see docs/development.md
## make bench-report           write the last results into docs/performance.md
accuracy replay simulate bench bench-report:
	@$(SCRIPT) test/bench/run $@ $(T)

##
## make dist                   write recsys-VERSION.zip for PGXN
## make deb                    write a Debian package
dist deb:
	@$(SCRIPT) test/scripts/package $@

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

.PHONY: demo psql test $(SUITE_TARGETS) accept matrix accuracy replay simulate bench bench-report dist deb
.PHONY: start stop format lint help
