#pragma once

#include "loadtests/results/result.h"

// From a probe's samples to its figures.

namespace looplab::loadtests {

// Shorter waits cannot be told from a busy machine at 100 probes a second.
inline constexpr double kShortestStallMs = 30;

// A server is down once it has refused connections for this long. One failed connect is not that.
inline constexpr Duration kShortestOutage = 500ms;

inline constexpr std::size_t kMostSamplesKept = 20'000;

ProbeFigures summarise(std::vector<Sample> samples);

// The two halves of that, for samples that are not all at hand together.
void count_samples(ProbeFigures& probe, std::span<const Sample> samples);
void work_out_percentiles(ProbeFigures& probe);

// A check that is merely slow has none: its answers are late, but they keep coming.
std::vector<Stall> find_stalls(std::span<const Sample> samples);

// Bounds the size of a long result, by keeping only the worst sample of each short stretch.
void thin_samples(Result& result);
void keep_worst_of_each(std::vector<Sample>& samples, std::size_t stretch);

// The nearest-rank percentile: always a value that was measured. `sorted` is not empty.
double percentile(std::span<const double> sorted, double percent);
std::vector<double> sorted_values(std::span<const Sample> samples, double Sample::*field);

std::span<const Sample> samples_between(const ProbeFigures& probe, double from_s, double to_s);

// With fewer samples than this, a percentile is just the maximum.
bool has_enough_samples(const ProbeFigures& probe, int percent);

}  // namespace looplab::loadtests
