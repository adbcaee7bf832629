package dev.treadle.internal.jdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Decides from a stopped thread's innermost frames whether it may stay stopped. It may not in a native method, which can
 * hold up every allocation from a JNI critical region, nor in the code of Treadle or of a virtual thread's switch, which
 * others wait for by spinning. Such code calls the JDK but never the program, so the program's first frame settles it.
 */
final class StopSites {
    /** Most stacks show a frame of the program's this soon, and each frame costs about a microsecond. */
    private static final int FEW_FRAMES = 16;
    /** Linking a call site, the deepest thing that our critical sections can do, takes fewer. */
    private static final int MOST_FRAMES = 128;

    private static final int CACHED_METHODS = 1 << 10;
    private static final long NATIVE_LOCATION = -1;

    private static final byte PROGRAM = 0;
    private static final byte LIBRARY = 1;
    private static final byte RUNTIME = 2;

    private final byte[][] runtime;
    private final byte[][] library = ascii("Ljava/", "Ljdk/", "Lsun/");
    private final Jvmti jvmti;
    private final long frames = NativeMemory.allocate((long) MOST_FRAMES * Jvmti.FRAME_BYTES);
    private final long[] methods = new long[CACHED_METHODS];
    private final byte[] kinds = new byte[CACHED_METHODS];

    StopSites(Jvmti jvmti) {
        this.jvmti = jvmti;
        this.runtime = ascii(
                "Ldev/treadle/internal/",
                "Ldev/treadle/sync/",
                "Ldev/treadle/ContextScope",
                "Ldev/treadle/GroupMembers",
                "Ljava/lang/VirtualThread",
                "Ljdk/internal/vm/",
                "Ljdk/internal/ref/"); // Sysmon takes the cleaner's lock to read a file.
    }

    /** Takes a reference to the virtual thread that was stopped. */
    boolean mayStay(long thread) {
        int count = jvmti.stackTrace(thread, frames, FEW_FRAMES);
        if (count == 0) return false;
        boolean inJava = NativeMemory.getLong(frames + Long.BYTES) != NATIVE_LOCATION;
        byte kind = firstBeyondLibrary(count);
        if (inJava && kind == LIBRARY) kind = firstBeyondLibrary(jvmti.stackTrace(thread, frames, MOST_FRAMES));
        return inJava && kind != RUNTIME;
    }

    private byte firstBeyondLibrary(int count) {
        for (int i = 0; i < count; i++) {
            long method = NativeMemory.getLong(frames + (long) i * Jvmti.FRAME_BYTES);
            int slot = (int) (method >>> 3) & (CACHED_METHODS - 1);
            if (methods[slot] != method) {
                methods[slot] = method;
                kinds[slot] = kindOf(method);
            }
            if (kinds[slot] != LIBRARY) return kinds[slot];
        }
        return LIBRARY;
    }

    private byte kindOf(long method) {
        long type = jvmti.classOf(method);
        if (type == 0) return RUNTIME;
        byte kind = startsWithAny(type, runtime) ? RUNTIME : startsWithAny(type, library) ? LIBRARY : PROGRAM;
        jvmti.deallocate(type);
        return kind;
    }

    private static boolean startsWithAny(long text, byte[][] prefixes) {
        for (byte[] prefix : prefixes) {
            int same = 0;
            while (same < prefix.length && NativeMemory.getByte(text + same) == prefix[same]) same++;
            if (same == prefix.length) return true;
        }
        return false;
    }

    private static byte[][] ascii(String... texts) {
        byte[][] bytes = new byte[texts.length][];
        for (int i = 0; i < texts.length; i++) bytes[i] = texts[i].getBytes(ISO_8859_1);
        return bytes;
    }
}
