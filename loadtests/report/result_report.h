#pragma once

#include "loadtests/report/report.h"
#include "loadtests/results/result.h"

// A result's verdict and figures, laid out. Nothing is judged here.

namespace looplab::loadtests {

Report demo_report(const Result& result);
Report download_report(const Result& result);
Report run_report(const Result& result);
Report watch_report(const Result& result);

}  // namespace looplab::loadtests
