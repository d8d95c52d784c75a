#include "runner.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <vector>

namespace {

benchmark::State *running;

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
            long long operations = run(data, &message);
            if (message)
                problem = message;
            else
                state.KeepRunningBatch(operations);
        }
        if (problem.empty()) {
            iterations = state.iterations();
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
    running->counters[name] = value;
}
