-- A wrk script that sends any method and body, and reports what wrk's own summary hides: which
-- statuses came back, and for how long the server had been silent when the run ended.
--
--   wrk -t1 -c8 -d5s -s load.lua URL [-- METHOD [BODY_FILE [START]]]
--
-- START is a time on the monotonic clock, in seconds, to wait for once the body has been read.
-- LOOPLAB_HEAD_FILE may name a file with the path and then the headers, a line each. That keeps
-- tokens off the command line, which other users can read.

local ffi = require("ffi")
ffi.cdef [[
  typedef struct { long seconds; long nanoseconds; } looplab_time;
  int clock_gettime(int clock, looplab_time *time);
  int setsockopt(int socket, int level, int name, const int *value, unsigned size);
  int usleep(unsigned microseconds);
]]
local CLOCK_MONOTONIC = 1
local time = ffi.new("looplab_time")

local function now()
  ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
  return tonumber(time.seconds) + tonumber(time.nanoseconds) / 1e9
end

-- Each wrk thread has a copy of this script. These are global so that `done` can fetch them.
statuses = {}
last_reply_at = 0
ended_by_close = 0

local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

-- Left alone, wrk hands the kernel megabytes in one write, and keeps its core from a probe for
-- milliseconds. A small send buffer stops that. wrk does not say which descriptors are its
-- sockets, so this tries them all.
local function keep_writes_short()
  local SOL_SOCKET, SO_SNDBUF, EBADF = 1, 7, 9
  local size = ffi.new("int[1]", 128 * 1024)
  local descriptor = 0
  while ffi.C.setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, size, 4) == 0
      or ffi.errno() ~= EBADF do
    descriptor = descriptor + 1
  end
  return 0 -- the milliseconds for wrk to wait
end

local function read_file(path)
  local file = assert(io.open(path, "rb"))
  local content = file:read("*a")
  file:close()
  return content
end

function init(args)
  wrk.method = args[1] or "GET"
  if os.getenv("LOOPLAB_HEAD_FILE") then
    local head = read_file(os.getenv("LOOPLAB_HEAD_FILE"))
    wrk.path = head:match("^[^\n]*")
    for name, value in head:gmatch("\n([^:]+): ([^\n]*)") do wrk.headers[name] = value end
  end
  if args[2] then
    wrk.body = read_file(args[2])
    -- Over a real network a small buffer would limit the load. wrk calls `delay` before each request.
    local is_loopback = wrk.host:match("^127%.") or wrk.host == "localhost"
    if is_loopback and #wrk.body > 1e6 then delay = keep_writes_short end
  end
  if args[3] then ffi.C.usleep(math.max(0, 1e6 * (tonumber(args[3]) - now()))) end
  last_reply_at = now()
end

local function has_length(headers)
  for name in pairs(headers) do
    name = name:lower()
    if name == "content-length" or name == "transfer-encoding" then return true end
  end
  return false
end

function response(status, headers)
  -- A reply without a length ends with its connection, which wrk counts as a read error.
  if status ~= 204 and status ~= 304 and not has_length(headers) then
    ended_by_close = ended_by_close + 1
  end
  local key = tostring(status)
  statuses[key] = (statuses[key] or 0) + 1
  last_reply_at = now()
end

-- wrk exits with 0 even when this script is broken, so looplab insists on seeing this line.
function done(summary, latency)
  local totals, last, read_errors = {}, 0, summary.errors.read
  for _, thread in ipairs(threads) do
    for status, count in pairs(thread:get("statuses")) do
      totals[status] = (totals[status] or 0) + count
    end
    read_errors = math.max(0, read_errors - thread:get("ended_by_close"))
    last = math.max(last, thread:get("last_reply_at"))
  end
  local counts = {}
  for status, count in pairs(totals) do
    table.insert(counts, string.format('"%s": %d', status, count))
  end
  local errors = summary.errors
  print(string.format(
    'looplab: {"seconds": %f, "silent_seconds": %f, "statuses": {%s}, "socket_errors": %d, ' ..
    '"timeouts": %d, "p50_us": %d, "p99_us": %d, "max_us": %d}',
    summary.duration / 1e6, now() - last, table.concat(counts, ", "),
    errors.connect + read_errors + errors.write,
    errors.timeout, latency:percentile(50), latency:percentile(99), latency.max))
end
