-- A wrk script that sends requests in batches, without waiting for each reply.
--
--   wrk -t1 -c64 -d5s -s pipeline.lua URL [-- DEPTH]

local batch

function init(args)
  batch = string.rep(wrk.format(), tonumber(args[1] or 16))
end

function request()
  return batch
end
