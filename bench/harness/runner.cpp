#include "runner.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>
#include <unistd.h>
#include <vector>

namespace {

benchmark::State *running;

/* The CSV reporter aborts on a counter that the first case lacked, so for it the counters are
 * written into the label. */
bool countersInLabel;
std::string label;

bool asksForCsv(const char *argument) {
    return std::strstr(argument, "_format=csv") || std::strstr(argument, "_FORMAT=csv");
}

/* Google Benchmark's ways to fix the iterations or to time by hand both add a suffix to a case's
 * name. So a whole run is reported as one batch, which also makes an iteration an operation. */
class Case : public benchmark::Fixture {
  public:
    Case(const char *name, RunnerCase *run, void *data) : run(run), data(data) {
        SetName(name);
    }

  protected:
    void BenchmarkCase(benchmark::State &state) override {
        running = &state;
        /* This starts the state. KeepRunningBatch would too, but wants the batch's size first. */
        (void)state.end();
        state.PauseTiming();
        while (problem.empty() && state.iterations() < state.max_iterations) {
            const char *message = nullptr;
            label.clear();
            long long operations = run(data, &message);
            if (message)
                problem = message;
            else
                state.KeepRunningBatch(operations);
        }
        if (problem.empty()) {
            iterations = state.iterations();
            state.SetLabel(label);
            state.ResumeTiming();
            state.KeepRunning();
            return;
        }
        /* The statistics assert that all repetitions, failed ones too, have equal iterations. */
        if (state.iterations() < std::min(iterations, state.max_iterations))
            state.KeepRunningBatch(iterations - state.iterations());
        state.SkipWithError(problem.c_str());
    }

  private:
    RunnerCase *run;
    void *data;
    std::string problem; /* It stands for all later repetitions. */
    benchmark::IterationCount iterations = 0;
};

} // namespace

void runnerParseFlags(int *argc, char **argv, void (*printHelp)(void)) {
    countersInLabel = std::any_of(argv, argv + *argc, asksForCsv);
    for (char **variable = environ; *variable; variable++)
        countersInLabel = countersInLabel || asksForCsv(*variable);

    /* One run for each repetition, unless a later flag asks for more. */
    static char oneRun[] = "--benchmark_min_time=0";
    static std::vector<char *> arguments; /* The library keeps the program's name. */
    arguments.assign(argv, argv + *argc);
    arguments.insert(arguments.begin() + 1, oneRun);
    *argc = static_cast<int>(arguments.size());
    benchmark::Initialize(argc, arguments.data(), printHelp);
    std::copy_n(arguments.begin(), *argc, argv);
}

void runnerPrintFlags(void) {
    benchmark::PrintDefaultHelp();
}

void runnerAddContext(const char *key, const char *value) {
    benchmark::AddCustomContext(key, value);
}

void runnerAddCase(const char *name, RunnerCase *run, void *data) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns the case.
    benchmark::internal::RegisterBenchmarkInternal(new Case(name, run, data));
}

bool runnerRunCases(void) {
    size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return matched > 0;
}

void runnerStartTimer(void) {
    running->ResumeTiming();
}

void runnerStopTimer(void) {
    running->PauseTiming();
}

void runnerSetCounter(const char *name, double value) {
    if (!countersInLabel) {
        running->counters[name] = value;
        return;
    }
    char text[128];
    std::snprintf(text, sizeof text, "%s%s=%.16g", label.empty() ? "" : " ", name, value);
    label += text;
}
