#include "loadtests/report/blocker_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.h"
#include "loadtests/report/blocker_words.h"
#include "loadtests/report/table.h"
#include "loadtests/verdict/harm.h"
#include "watch/agents/node/advice.h"
#include "watch/agents/python/kinds.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kMostShown = 10;
constexpr std::size_t kLongestSourceLine = 110;

struct Item {
  const Blocker* blocker;
  std::string share;
  std::string advice;   // each piece only once
  std::string request;  // as a heading, over the first of its blockers
};

// The worst blockers, under the requests that they ran for, with the worst request first.
std::vector<Item> worst_by_request(const BlockerList& list) {
  std::map<std::string, double> request_ms;
  std::vector<Item> items;
  for (const Blocker& blocker : *list.blocking.blockers) {
    request_ms[blocker.request] += blocker.blocked_ms;
    const bool is_minor_in_startup =
        !list.gives_advice && blocker.blocked_ms < list.blocking.blocked_ms / 4;
    if (items.size() < kMostShown && !is_minor_in_startup) items.push_back({&blocker});
  }
  std::ranges::stable_sort(items, std::greater{}, [&](const Item& item) {
    return std::tie(request_ms[item.blocker->request], item.blocker->request);
  });
  if (request_ms.size() == 1 && request_ms.contains("")) return items;
  for (Item& item : items) {
    const std::string& request = item.blocker->request;
    if (const auto first = request_ms.extract(request)) {
      item.request =
          fmt::format("{}, for {}:", request.empty() ? "In no known request" : "In " + request,
                      format_span(first.mapped()));
    }
  }
  return items;
}

std::vector<Item> items_of(const BlockerList& list) {
  std::vector<Item> items = worst_by_request(list);
  std::set<std::string_view> advised;
  for (Item& item : items) {
    const Blocker& blocker = *item.blocker;
    const bool matters =
        &item == items.data() || blocker.blocked_ms > list.blocking.blocked_ms / 20;
    item.share = fmt::format("{:.0f}%", 100 * blocker.blocked_ms / list.blocking.blocked_ms);
    for (const std::string_view advice :
         {blocker.language == "python" ? watch::python::advice_for_kind(blocker.kind)
                                       : watch::node::advice_for_kind(blocker.kind),
          blocker.needs_source_map && blocker.line == 0 ? watch::node::how_to_get_a_map(blocker)
                                                        : ""}) {
      if (list.gives_advice && matters && !advice.empty() && advised.insert(advice).second)
        item.advice.append(item.advice.empty() ? "" : " ").append(advice);
    }
  }
  return items;
}

std::string describe_rest(const BlockerList& list) {
  const std::size_t count = list.blocking.blockers->size();
  if (!list.gives_advice || count <= kMostShown) return "";
  return fmt::format("The result file has {} more.", count - kMostShown);
}

std::string source_line_of(const Blocker& blocker) {
  const std::string_view text = blocker.source;
  if (text.size() <= kLongestSourceLine) return printable(text);
  std::size_t end = kLongestSourceLine;
  while ((text[end] & 0xC0) == 0x80 && end > 0) --end;  // not within a character
  return printable(text.substr(0, end)) + "...";
}

}  // namespace

std::string BlockerList::to_text() const {
  constexpr std::string_view kIndent = "       ";
  std::string text = wrapped(printable(heading));
  for (const auto& [blocker, share, advice, request] : items_of(*this)) {
    if (!request.empty()) text += printable(request) + '\n';
    const std::string names =
        fmt::format("{}  {}  {}", blocker->function, place_of(*blocker), call_of(*blocker));
    text += fmt::format("{:>5}  {}\n", share, printable(trimmed(names)));
    const std::string source = gives_advice && quotes_source ? source_line_of(*blocker) : "";
    if (!source.empty()) text += fmt::format("{}{} | {}\n", kIndent, blocker->line, source);
    if (!advice.empty()) text += wrapped(advice, kIndent);
  }
  const std::string rest = describe_rest(*this);
  return rest.empty() ? text : text + rest + '\n';
}

// Only `run` prints this, and its blockers have no requests.
std::string BlockerList::to_markdown() const {
  std::string text = markdown_escaped(heading) + "\n\n";
  for (const auto& [blocker, share, advice, request] : items_of(*this)) {
    text += fmt::format("- {} **{}**{}{}\n", share, markdown_escaped(describe_blocker(*blocker)),
                        advice.empty() ? "" : " ", markdown_escaped(advice));
  }
  return text;
}

std::string BlockerList::to_html() const {
  std::string html =
      fmt::format("<section class=\"blockers\">\n<p>{}</p>\n<ol>\n", html_escaped(heading));
  for (const auto& [blocker, share, advice, request] : items_of(*this)) {
    if (!request.empty()) html += fmt::format("<li><h3>{}</h3></li>\n", html_escaped(request));
    html += fmt::format(
        "<li><b>{}</b><div><strong>{}</strong> <code>{}</code> "
        "<code>{}</code><p>{}</p></div></li>\n",
        share, html_escaped(blocker->function), html_escaped(place_of(*blocker)),
        html_escaped(call_of(*blocker)), html_escaped(advice));
  }
  return html + "</ol>\n" + describe_rest(*this) + "</section>\n";
}

std::vector<BlockerList> pool_lists(const watch::PoolUse& use, const std::string& when) {
  std::vector<BlockerList> lists;
  for (const watch::Pool& pool : use.pools) {
    Blocking held{.blockers = std::vector<Blocker>{}};
    for (const Blocker& user : use.users) {
      if (user.pool != pool.name) continue;
      held.blockers->push_back(user);
      held.blocked_ms += user.blocked_ms;
    }
    if (pool.full_ms == 0) continue;
    lists.push_back({fmt::format("{}, {} was full for {}.{}", when, describe_pool(pool),
                                 format_span(pool.full_ms),
                                 held.blockers->empty() ? "" : " These held its threads:"),
                     held});
  }
  return lists;
}

std::vector<BlockerList> blocker_lists(const Result& result) {
  std::vector<BlockerList> lists;
  const auto add = [&](const std::string& subject, const Blocking& blocking,
                       bool gives_advice = true) {
    if (!blocking.has_stalls()) return;
    lists.push_back(
        {fmt::format("{} {}.", subject, describe_extent(blocking)), blocking, gives_advice});
  };
  const auto add_pools = [&](const std::string& when, const watch::PoolUse& use) {
    std::ranges::move(pool_lists(use, when), std::back_inserter(lists));
  };
  add("The loop was blocked", result.blocking);
  add_pools("In all", result.pool_use);
  for (const FirstRequest& first : result.first_requests)
    add(fmt::format("During the first request to {}, the loop was blocked", first.route),
        first.blocking);
  for (const Run* run : ranked_by_harm(result)) {
    // Beside a full pool, the loop's short stalls are only the backlog arriving.
    const bool has_full_pool = !run->pool_use.users.empty();
    if (has_full_pool)
      add_pools(run->has_load() ? "During the load on " + run->name : "Meanwhile", run->pool_use);
    add(run->is_blamed && run->cause != threads::Cause::loop_free ? run->name + " blocked the loop"
        : run->has_load() ? fmt::format("During the load on {}, the loop was blocked", run->name)
                          : "The loop was blocked",
        run->blocking, !has_full_pool);
  }
  for (const Run& run : result.runs) {
    if (run.is_idle()) add("With no load, the loop was blocked", run.blocking);
    if (run.is_idle() && !run.pool_use.users.empty()) add_pools("With no load", run.pool_use);
  }
  return lists;
}

std::optional<BlockerList> startup_list(const Result& result) {
  if (!result.startup.has_stalls()) return std::nullopt;
  return BlockerList{fmt::format("Start-up, which is not counted, blocked the loop {}.",
                                 describe_extent(result.startup)),
                     result.startup, false};
}

}  // namespace looplab::loadtests
