package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;

/** Reads the table in which HotSpot describes its own structures to debuggers. */
final class VmStructs {
    /** Makes {@code dlsym} search the whole process, on Linux. */
    private static final long ANY_LIBRARY = 0;

    private static final MethodHandle FIND_SYMBOL;
    private static final MethodHandle READ_BYTE;
    private static final MethodHandle READ_WORD;

    static {
        try {
            Class<?> library = JavaBase.load("jdk.internal.loader.NativeLibrary");
            FIND_SYMBOL = JavaBase.lookupIn(library)
                    .findStatic(library, "findEntry0", methodType(long.class, long.class, String.class));
            READ_BYTE = JdkUnsafe.method("getByte", methodType(byte.class, long.class));
            READ_WORD = JdkUnsafe.method("getLong", methodType(long.class, long.class));
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private VmStructs() {}

    /** Returns the offset of a field in one of HotSpot's C++ classes, or -1 if this JVM does not tell. */
    static long offset(String type, String field) throws Throwable {
        if (!"Linux".equals(System.getProperty("os.name")) || symbol("gHotSpotVMStructs") == 0) return -1;
        long stride = word(symbol("gHotSpotVMStructEntryArrayStride"));
        long typeName = word(symbol("gHotSpotVMStructEntryTypeNameOffset"));
        long fieldName = word(symbol("gHotSpotVMStructEntryFieldNameOffset"));
        long offset = word(symbol("gHotSpotVMStructEntryOffsetOffset"));
        for (long entry = word(symbol("gHotSpotVMStructs")); word(entry + typeName) != 0; entry += stride) {
            if (spells(word(entry + typeName), type) && spells(word(entry + fieldName), field)) {
                return word(entry + offset);
            }
        }
        return -1;
    }

    private static long symbol(String name) throws Throwable {
        return (long) FIND_SYMBOL.invokeExact(ANY_LIBRARY, name);
    }

    private static long word(long address) throws Throwable {
        return (long) READ_WORD.invokeExact(address);
    }

    private static boolean spells(long address, String ascii) throws Throwable {
        for (int i = 0; i <= ascii.length(); i++) {
            if ((byte) READ_BYTE.invokeExact(address + i) != (i < ascii.length() ? ascii.charAt(i) : 0)) return false;
        }
        return true;
    }
}
