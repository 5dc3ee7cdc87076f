// The opcodes that Cleat reads, by the names that the SPIR-V specification gives them, without the `Op`.

/** Runs of consecutive numbers: the first number, and a name for it and for each that follows. */
export type Runs = readonly (readonly [number, string])[];

type Words<Text extends string> = Text extends `${infer First} ${infer Rest}` ? First | Words<Rest> : Text;
export type NameIn<R extends Runs> = Words<R[number][1]>;

export function namesByNumber<R extends Runs>(runs: R): ReadonlyMap<number, NameIn<R>> {
  return new Map(
    runs.flatMap(([first, names]) => names.split(" ").map((name, index) => [first + index, name as NameIn<R>])),
  );
}

const WITHOUT_RESULT = [
  [0, "Nop"],
  [2, "SourceContinued Source SourceExtension Name MemberName"],
  [8, "Line"],
  [10, "Extension"],
  [14, "MemoryModel EntryPoint ExecutionMode Capability"],
  [39, "TypeForwardPointer"],
  [56, "FunctionEnd"],
  [62, "Store CopyMemory CopyMemorySized"],
  [71, "Decorate MemberDecorate"],
  [74, "GroupDecorate GroupMemberDecorate"],
  [99, "ImageWrite"],
  [224, "ControlBarrier MemoryBarrier"],
  [228, "AtomicStore"],
  [246, "LoopMerge SelectionMerge"],
  [249, "Branch BranchConditional Switch"],
  [253, "Return ReturnValue Unreachable LifetimeStart LifetimeStop"],
  [260, "GroupWaitEvents"],
  [317, "NoLine"],
  [319, "AtomicFlagClear"],
  [330, "ModuleProcessed ExecutionModeId DecorateId"],
  [5576, "SubgroupBlockWriteINTEL"],
  [5630, "AssumeTrueKHR"],
  [5632, "DecorateString MemberDecorateString"],
  [5887, "LoopControlINTEL"],
] as const;

const WITH_UNTYPED_RESULT = [
  [7, "String"],
  [11, "ExtInstImport"],
  [19, "TypeVoid TypeBool TypeInt TypeFloat TypeVector"],
  [25, "TypeImage TypeSampler TypeSampledImage TypeArray TypeRuntimeArray TypeStruct TypeOpaque TypePointer"],
  [33, "TypeFunction TypeEvent"],
  [73, "DecorationGroup"],
  [248, "Label"],
  [5911, "AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL"],
] as const;

const WITH_TYPED_RESULT = [
  [1, "Undef"],
  [12, "ExtInst"],
  [41, "ConstantTrue ConstantFalse Constant ConstantComposite ConstantSampler ConstantNull"],
  [48, "SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite SpecConstantOp"],
  [54, "Function FunctionParameter"],
  [57, "FunctionCall"],
  [59, "Variable"],
  [61, "Load"],
  [65, "AccessChain InBoundsAccessChain PtrAccessChain"],
  [69, "GenericPtrMemSemantics InBoundsPtrAccessChain"],
  [77, "VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract CompositeInsert"],
  [83, "CopyObject"],
  [86, "SampledImage"],
  [88, "ImageSampleExplicitLod"],
  [98, "ImageRead"],
  [100, "Image ImageQueryFormat ImageQueryOrder ImageQuerySizeLod ImageQuerySize"],
  [109, "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert"],
  [117, "ConvertPtrToU SatConvertSToU SatConvertUToS ConvertUToPtr PtrCastToGeneric GenericCastToPtr"],
  [123, "GenericCastToPtrExplicit Bitcast"],
  [126, "SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod VectorTimesScalar"],
  [148, "Dot IAddCarry ISubBorrow UMulExtended SMulExtended"],
  [154, "Any All IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered"],
  [164, "LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual"],
  [172, "UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual"],
  [176, "ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual"],
  [184, "FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan"],
  [188, "FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual"],
  [194, "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not"],
  [201, "BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount"],
  [227, "AtomicLoad"],
  [229, "AtomicExchange AtomicCompareExchange AtomicCompareExchangeWeak AtomicIIncrement AtomicIDecrement"],
  [234, "AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor"],
  [245, "Phi"],
  [259, "GroupAsyncCopy"],
  [261, "GroupAll GroupAny GroupBroadcast GroupIAdd GroupFAdd GroupFMin GroupUMin GroupSMin"],
  [269, "GroupFMax GroupUMax GroupSMax"],
  [318, "AtomicFlagTestAndSet"],
  [321, "SizeOf"],
  [333, "GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual"],
  [337, "GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformBallot GroupNonUniformInverseBallot"],
  [341, "GroupNonUniformBallotBitExtract GroupNonUniformBallotBitCount"],
  [343, "GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB"],
  [345, "GroupNonUniformShuffle GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown"],
  [349, "GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul"],
  [353, "GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin"],
  [356, "GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax"],
  [359, "GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor"],
  [362, "GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor"],
  [400, "CopyLogical PtrEqual PtrNotEqual PtrDiff"],
  [4431, "GroupNonUniformRotateKHR"],
  [4450, "SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat"],
  [5571, "SubgroupShuffleINTEL SubgroupShuffleDownINTEL SubgroupShuffleUpINTEL SubgroupShuffleXorINTEL"],
  [5575, "SubgroupBlockReadINTEL"],
  [5614, "AtomicFMinEXT AtomicFMaxEXT"],
  [5631, "ExpectKHR"],
  [5934, "PtrCastToCrossWorkgroupINTEL"],
  [5938, "CrossWorkgroupCastToPtrINTEL"],
  [6035, "AtomicFAddEXT"],
  [6145, "ArithmeticFenceEXT"],
  [6401, "GroupIMulKHR GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR GroupBitwiseXorKHR"],
  [6406, "GroupLogicalAndKHR GroupLogicalOrKHR GroupLogicalXorKHR"],
] as const;

export type Opcode = NameIn<typeof WITHOUT_RESULT | typeof WITH_UNTYPED_RESULT | typeof WITH_TYPED_RESULT>;

export interface OpcodeInfo {
  readonly name: Opcode;
  /** The words before its operands: none, a result id, or a result type and a result id. */
  readonly resultWords: number;
}

export const OPCODES: ReadonlyMap<number, OpcodeInfo> = new Map(
  [WITHOUT_RESULT, WITH_UNTYPED_RESULT, WITH_TYPED_RESULT].flatMap((runs, resultWords) =>
    Array.from(namesByNumber(runs), ([number, name]) => [number, { name, resultWords }]),
  ),
);

/** Ranges of opcodes that belong to optional features which no device has. */
const MISSING_FEATURES: readonly (readonly [number, number, string])[] = [
  [35, 35, "device-side enqueue"],
  [36, 36, "pipes"],
  [37, 37, "device-side enqueue"],
  [38, 38, "pipes"],
  [106, 106, "mipmaps"],
  [107, 107, "multisample images"],
  [274, 288, "pipes"],
  [291, 304, "device-side enqueue"],
  [322, 324, "pipes"],
  [327, 329, "named barriers"],
  [4456, 4460, "cooperative matrices"],
  [5600, 5601, "function pointers"],
  [5609, 5611, "inline assembly"],
  [5818, 5820, "variable-length arrays"],
];

export function describeUnknownOpcode(opcode: number): string {
  const feature = MISSING_FEATURES.find(([first, last]) => first <= opcode && opcode <= last);
  return feature ? `${feature[2]} (opcode ${opcode})` : `opcode ${opcode}`;
}
