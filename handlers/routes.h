#pragma once

#include <functional>

#include "handlers/job_table.h"
#include "server/http/router.h"
#include "server/monitor/monitor.h"

// Each of these adds one family of routes. What they are given must outlive the router's use.

namespace looplab {

// The most copies of its job that one request may ask for, with a Job-Copies header.
inline constexpr int kMaxCopies = 32;

void add_health_routes(http::Router& router, monitor::Monitor& monitor, const ScratchFile& file);

void add_job_routes(http::Router& router, monitor::Monitor& monitor, Runtime& runtime,
                    const JobResources& resources, std::size_t max_waiting);

inline constexpr struct {
  std::string_view whole = "whole", unpaced = "unpaced", paced = "paced";
} kDownloadNames;

void add_stream_routes(http::Router& router, const JobResources& resources);

void add_monitor_routes(http::Router& router, monitor::Monitor& monitor,
                        std::function<monitor::ServerGauges()> read_gauges);

void add_lesson_routes(http::Router& router, ThreadPool& lesson_threads);

void add_dashboard_routes(http::Router& router, std::size_t max_waiting);

}  // namespace looplab
