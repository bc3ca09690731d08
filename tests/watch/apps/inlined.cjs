// The helper of inlining.cjs.
'use strict';

exports.mix = (sum, i) => Math.sqrt((sum * 31 + i) % 1000003) | 0;
