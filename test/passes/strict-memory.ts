// A 64-bit address space for the interpreter, in which touching a single byte outside a region is a fault.
// The one exception is to load an aligned word that is partly inside, since that cannot reach another page.

export class Fault extends Error {}

const ACCESSORS = { i8: "Int8", i16: "Int16", i32: "Int32", i64: "BigInt64", f32: "Float32", f64: "Float64" };

export class StrictMemory {
  private readonly regions: { address: bigint; view: DataView }[] = [];
  private readonly cell = new DataView(new ArrayBuffer(8));

  map(address: bigint, { buffer, byteOffset, byteLength }: Uint8Array): void {
    this.regions.push({ address, view: new DataView(buffer, byteOffset, byteLength) });
  }

  load(type, address: bigint) {
    const bytes = [0n, 1n, 2n, 3n];
    const regions = type.element === "i32" && address % 4n === 0n ? bytes.map((k) => this.regionAt(address + k)) : [];
    if (!regions.includes(undefined) || !regions.some(Boolean)) return read(type, ...this.find(address, type.bits / 8));
    for (const [k, region] of regions.entries()) {
      this.cell.setUint8(k, region?.view.getUint8(Number(address - region.address) + k) ?? 0xa5);
    }
    return read(type, this.cell, 0);
  }

  store(type, address: bigint, value): void {
    write(type, ...this.find(address, type.bits / 8), value);
  }

  bitcast(from, to, value) {
    write(from, this.cell, 0, value);
    return read(to, this.cell, 0);
  }

  private regionAt(address: bigint) {
    return this.regions.find(
      (region) => address >= region.address && address - region.address < region.view.byteLength,
    );
  }

  private find(address: bigint, sizeBytes: number): [DataView, number] {
    for (const region of this.regions) {
      const offset = Number(BigInt.asIntN(64, address - region.address));
      if (offset >= 0 && offset + sizeBytes <= region.view.byteLength) return [region.view, offset];
    }
    throw new Fault(`an access of ${sizeBytes} bytes at 0x${address.toString(16)} is outside every buffer`);
  }
}

function read(type, view: DataView, offset: number) {
  const value = view[`get${ACCESSORS[type.element]}`](offset, true);
  return type.isFloat ? value : BigInt(value);
}

function write(type, view: DataView, offset: number, value): void {
  view[`set${ACCESSORS[type.element]}`](offset, type.element === "i64" ? value : Number(value), true);
}
