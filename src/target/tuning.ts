// The thresholds of the pipelines' cost models. None of them can change a kernel's results.
//
// Each row ends with the benchmark that set it. "Unmeasured" marks an estimate that no benchmark is known to have set.

export const TUNING = {
  // Choosing a pipeline.

  /** A launch does not wait for a larger kernel to be optimised. Unmeasured. */
  baselineAboveInsts: 4000,
  /** The same for an instrumented kernel, whose checks are slow unless optimised. Unmeasured. */
  baselineAboveInstrumentedInsts: 16_000,
  /** The same for a launch that the program profiles. hashcat's bcrypt and SHA-256. */
  baselineAboveProfiledInsts: 16_000,
  /** The same for a launch of up to `smallLaunchItems`, counted after unrolling. Unmeasured. */
  baselineAboveSmallLaunchInsts: 1500,
  smallLaunchItems: 1024,
  /** Vector code is several times larger than scalar code, and slower to compile. Unmeasured. */
  maxVectorisedInsts: 40_000,
  /** Merge nodes that are pending at once; the vectoriser's time is quadratic in them. Unmeasured. */
  maxPendingMergeNodes: 256,
  /** With fewer work-items side by side, the idle lanes cost more than the busy ones gain. Unmeasured. */
  minVectorisedItems: 3,
  /** Scalar code is timed against vector code that does less than this much per scalarised operation. Backtracking search, list merging. */
  maxWorkPerScalarisedInst: 12,
  /** The iterations that a loop is assumed to have. Unmeasured. */
  assumedTripCount: 8,

  // Inlining and scalar optimisation.

  /** Once this many instructions have been inlined, only tiny callees and those marked `always_inline` still are. Unmeasured. */
  maxInlinedInsts: 30_000,
  /** Counted in the front end's output, where most instructions are loads and stores that promotion removes. Unmeasured. */
  tinyCalleeInsts: 40,
  /** If-conversion speculates no more than this: about the cost of a mispredicted branch. Unmeasured. */
  maxSpeculatedInsts: 12,
  /** What it counts for a floating-point division or square root. Unmeasured. */
  slowInstCost: 8,
  /** What it credits for merging two accesses, whose address arithmetic is then mostly done once. Unmeasured. */
  mergedAccessSaving: 2,
  /** Promotion's limit on pieces of variables times the blocks that they are live across. Unmeasured. */
  promotionBudget: 500_000,
  promotionBudgetPerBlock: 16,

  // Loops. Sizes are of scalar code after folding; the vectoriser multiplies them by up to four.

  /** The largest result of fully unrolling a loop: by default, with a pragma, and if it frees a private array. Unmeasured. */
  maxUnrolledInsts: 320,
  maxPragmaUnrolledInsts: 2000,
  maxArrayUnrolledInsts: 5000,
  /** Unrolling stops when the function reaches this size. Unmeasured. */
  maxUnrolledFunctionInsts: 16_000,
  maxUnrolledTripCount: 256,
  /** A larger private array would mostly be spilled, so promoting it is no reason to unroll. Unmeasured. */
  maxUnrolledArrayBytes: 1024,
  /** Products that are strength-reduced in one loop. Each takes a register, and its step another. Unmeasured. */
  maxReducedProducts: 6,
  /** Memory locations that are tried for promotion in one loop. More would only be spilled. Unmeasured. */
  maxPromotedLocations: 32,

  // GPUs.

  /** Runtime unrolling fills a loop up to this size. Unmeasured. */
  gpuUnrolledLoopInsts: 256,
  /** Its largest factor. Independent loads in flight hide memory latency, so a loop with none gains less. 64-bit hashes. */
  gpuUnrollFactor: 16,
  gpuUnrollFactorWithoutLoads: 4,
  /** A short kernel that fetches from textures keeps this many threads on a multiprocessor. Image filters. */
  fetchingThreadsPerMultiprocessor: 1536,
  /** A larger kernel may need more registers than that leaves it. Unmeasured. */
  maxFetchingInsts: 800,
  /** The most work-groups that one block runs. Reductions, stencils and bitonic sort, which are all slower with 8. */
  maxGroupsPerBlock: 4,
  /** A larger kernel is bound by its arithmetic, and is not coarsened. SHA-256. */
  maxCoarsenedInsts: 400,
  /** The groups' own values may take this many of a thread's registers. Convolutions, image filters. */
  coarsenedRegisters: 48,
  /** With more local memory than this for each thread, a multiprocessor holds fewer threads. Unmeasured. */
  coarsenedLocalBytesPerThread: 112,
  /** A launch is coarsened only if that leaves this many threads, so that its last wave hardly matters. Bitonic sort. */
  coarsenedThreadsPerMultiprocessor: 2048,
  /** With fewer groups along an axis, the idle part of each row's last block costs too much. Unmeasured. */
  minRaggedGroups: 32,
  /** The blocks of a kernel that cannot observe its work-groups: large ones, if there are enough of them. Unmeasured. */
  smallBlockThreads: 64,
  largeBlockThreads: 256,
  largeBlocksPerMultiprocessor: 4,
  /** A smaller launch takes the same time in any shape of block, so all share one. Unmeasured. */
  tinyLaunchItems: 4096,
  /** After this many local sizes, a kernel is compiled once for all others. Unmeasured. */
  maxSpecialisedLocalSizes: 4,

  // Choosing a gang.

  /** The largest kernels whose gangs are four vectors, and two. clFFT, CLBlast's GEMM. */
  fourVectorInsts: 150,
  twoVectorInsts: 1500,
  /** The same for integer code, which tends to have longer chains of dependences. hashcat's SHA-256. */
  twoVectorIntegerInsts: 2500,
  /** An atomic is repeated for each work-item of the gang, so a larger one is only slower to compile. Histograms. */
  maxVectorsWithAtomics: 2,
  /** A smaller gang is chosen if it runs less than this share of a larger one's lanes. Unmeasured. */
  smallerGangLaneShare: 0.8,
  /** The relative cost of a tile that is narrower than a vector, whose loads along x are gathers. Unmeasured. */
  narrowTilePenalty: 1.5,
  /** Rows conflict in the cache if their pitch is a multiple of this share of one way. Matrix-vector products. */
  conflictingWayShare: 0.5,

  // Vectorising.

  /** Unmasked copies of divergent code may add this many scalar instructions, or double the kernel if that is less. Unmeasured. */
  maxCopiedInsts: 2500,
  /** Code with no side effects gets such a copy only if it has this many loads. A five-point stencil gains from one. */
  minUnmaskedLoads: 4,
  /** A small kernel may grow by this much more. Unmeasured. */
  extraCopiedInsts: 200,
  /** Accesses that are tested at run time for being contiguous. Each test doubles an access's code. Unmeasured. */
  maxTestedAccesses: 64,
  /** An index that wraps at a shorter period is not worth that test. Unmeasured. */
  minContiguousRun: 32,
  /** A quotient with a period between these changes at most once in a vector, and does so often. OpenCV's tiles. */
  minPeriodWithBreak: 16.5,
  maxPeriodWithBreak: 256,
  /** What a floating-point factor in an index is assumed to be, at most. OpenCV's resizing. */
  likelyResamplingScale: 2,
  /** The largest window that replaces a gather, and the largest table. OpenCV's resizing; look-ups of bytes, and its colour tables. */
  maxWindowVectors: 2,
  maxTableVectors: 8,
  /** An interleaved access covers at most this many vectors for each gather or scatter that it replaces, plus one. clFFT. */
  maxLoadedVectorsPerField: 2,
  maxStoredVectorsPerField: 3,
  /** `unroll-row-walks` makes no loop larger, and adds no more in all. Matrix products with a transposed operand. */
  maxRowWalkInsts: 400,
  maxRowWalkGrowthInsts: 1600,
  /** Independent vectors of 32-bit lanes that advance in step, to hide latency. Streaming kernels on `float4`. */
  interleavedVectors: 8,

  // Prefetching.

  /** In a group that has several rows of up to this many work-items, each access prefetches this far along its row. Image filters. */
  maxPrefetchedTileWidth: 64,
  prefetchedRowBytes: 384,
  /** How far ahead accesses prefetch in any other kernel with barriers. Reductions, PyOpenCL's scans. */
  prefetchedBlockBytes: 2048,
  /** How far past the start of its segment a loop prefetches. Sparse matrix products. */
  prefetchedSegmentBytes: 1024,
  /** More than this would only wait for each other. Unmeasured. */
  maxPrefetchesInBlock: 16,

  // Scheduling.

  /** `schedule-for-pressure` interleaves at least this many chains. CLBlast's GEMM. */
  minInterleavedChains: 4,
  /** It leaves this many vector registers for constants and temporaries. CLBlast's GEMM. */
  reservedVectorRegisters: 2,
  /** It leaves a shorter run of arithmetic alone. Unmeasured. */
  minScheduledInsts: 64,
  /** After a barrier, a value is rematerialised, not reloaded, if that takes no more instructions. Unmeasured. */
  maxRematerialisedInsts: 6,
} as const;
