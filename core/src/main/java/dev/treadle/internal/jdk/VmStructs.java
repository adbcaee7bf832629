package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;

/** Reads the table in which HotSpot describes its own structures to debuggers. */
final class VmStructs {
    /** Makes {@code dlsym} search the whole process, on Linux. */
    private static final long ANY_LIBRARY = 0;

    private static final MethodHandle FIND_SYMBOL;

    static {
        try {
            Class<?> library = JavaBase.load("jdk.internal.loader.NativeLibrary");
            FIND_SYMBOL = JavaBase.lookupIn(library)
                    .findStatic(library, "findEntry0", methodType(long.class, long.class, String.class));
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private VmStructs() {}

    /** Returns the offset of a field in one of HotSpot's C++ classes, or -1 if this JVM does not tell. */
    static long offset(String type, String field) throws Throwable {
        long entry = entry(type, field);
        return entry == 0 ? -1 : word(entry + word(symbol("gHotSpotVMStructEntryOffsetOffset")));
    }

    /** Returns the value of a static {@code int} field, or -1 if this JVM does not tell. */
    static int staticInt(String type, String field) throws Throwable {
        long entry = entry(type, field);
        return entry == 0 ? -1 : NativeMemory.getInt(word(entry + word(symbol("gHotSpotVMStructEntryAddressOffset"))));
    }

    /** Tells whether this JVM has a boolean {@code -XX} flag of that name, and it is on. */
    static boolean isFlagOn(String name) throws Throwable {
        long address = word(symbol("gHotSpotVMStructEntryAddressOffset"));
        long flags = word(word(entry("JVMFlag", "flags") + address));
        long count = word(word(entry("JVMFlag", "numFlags") + address));
        long size = sizeOf("JVMFlag");
        long nameOffset = offset("JVMFlag", "_name");
        for (long flag = flags; flag < flags + count * size; flag += size) {
            if (word(flag + nameOffset) != 0 && spells(word(flag + nameOffset), name)) {
                return NativeMemory.getByte(word(flag + offset("JVMFlag", "_addr"))) != 0;
            }
        }
        return false;
    }

    private static long entry(String type, String field) throws Throwable {
        if (symbol("gHotSpotVMStructs") == 0) return 0;
        long stride = word(symbol("gHotSpotVMStructEntryArrayStride"));
        long typeName = word(symbol("gHotSpotVMStructEntryTypeNameOffset"));
        long fieldName = word(symbol("gHotSpotVMStructEntryFieldNameOffset"));
        for (long entry = word(symbol("gHotSpotVMStructs")); word(entry + typeName) != 0; entry += stride) {
            if (spells(word(entry + typeName), type) && spells(word(entry + fieldName), field)) return entry;
        }
        return 0;
    }

    private static long sizeOf(String type) throws Throwable {
        long stride = word(symbol("gHotSpotVMTypeEntryArrayStride"));
        long name = word(symbol("gHotSpotVMTypeEntryTypeNameOffset"));
        for (long entry = word(symbol("gHotSpotVMTypes")); word(entry + name) != 0; entry += stride) {
            if (spells(word(entry + name), type)) return word(entry + word(symbol("gHotSpotVMTypeEntrySizeOffset")));
        }
        return 0;
    }

    /** Returns the address of a symbol that the JVM exports, or 0. */
    static long symbol(String name) throws Throwable {
        return "Linux".equals(System.getProperty("os.name")) ? (long) FIND_SYMBOL.invokeExact(ANY_LIBRARY, name) : 0;
    }

    private static long word(long address) {
        return NativeMemory.getLong(address);
    }

    private static boolean spells(long address, String ascii) {
        for (int i = 0; i <= ascii.length(); i++) {
            if (NativeMemory.getByte(address + i) != (i < ascii.length() ? ascii.charAt(i) : 0)) return false;
        }
        return true;
    }
}
