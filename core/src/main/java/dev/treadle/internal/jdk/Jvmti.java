package dev.treadle.internal.jdk;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One thread's calls to JVMTI and JNI. None of them allocates.
 *
 * <p>The JVM empties the innermost frame of local references whenever a native method returns, and in the interpreter even
 * a read of memory is one. So each call that makes a reference is followed at once by {@link #pushLocalFrame}.
 */
final class Jvmti {
    /** Another environment has the capability. */
    static final int NOT_AVAILABLE = 98;

    /** The size of a {@code jvmtiFrameInfo}: a method, then a location. */
    static final int FRAME_BYTES = 16;

    private static final int JNI_VERSION = 0x00150000;
    private static final int JVMTI_VERSION = 0x30150000;
    private static final int CAN_SUSPEND = 1 << 20;
    private static final int CAPABILITIES_BYTES = 16;

    // Places in the tables of functions, from jni.h and jvmti.h.
    private static final int GET_ENV = 6;
    private static final int PUSH_LOCAL_FRAME = 19;
    private static final int POP_LOCAL_FRAME = 20;
    private static final int NEW_GLOBAL_REF = 21;
    private static final int GET_OBJECT_CLASS = 31;
    private static final int GET_FIELD_ID = 94;
    private static final int GET_OBJECT_FIELD = 95;
    private static final int GET_ALL_THREADS = 3;
    private static final int SUSPEND_THREAD = 4;
    private static final int RESUME_THREAD = 5;
    private static final int GET_CURRENT_THREAD = 17;
    private static final int DEALLOCATE = 46;
    private static final int GET_CLASS_SIGNATURE = 47;
    private static final int GET_METHOD_DECLARING_CLASS = 64;
    private static final int GET_LONG_FIELD = 101;
    private static final int GET_STACK_TRACE = 103;
    private static final int ADD_CAPABILITIES = 141;

    /** An environment, with its functions as the downcall takes them. */
    private static final class Table {
        final long environment;
        final MemorySegment[] functions;

        Table(long environment, int last) {
            this.environment = environment;
            this.functions = new MemorySegment[last + 1];
            for (int i = 0; i <= last; i++) {
                functions[i] =
                        MemorySegment.ofAddress(NativeMemory.getLong(NativeMemory.getLong(environment) + 8L * i));
            }
        }

        long call(int function, long a, long b, long c, long d, long e) {
            return NativeCall.call(functions[function], environment, a, b, c, d, e);
        }

        long call(int function, long a, long b) {
            return call(function, a, b, 0, 0, 0);
        }
    }

    /** Room for two results. */
    private final long out = NativeMemory.allocate(2 * Long.BYTES);

    private final Table jni;
    private final Table jvmti;
    private final long self;

    /**
     * Binds the calling thread. Creating an environment turns on JVMTI's notices of virtual threads, for good.
     *
     * @param shared whose environment to use, or null for a new one
     */
    Jvmti(@Nullable Jvmti shared) {
        check(NativeCall.call(NativeCall.inJvm("JNI_GetCreatedJavaVMs"), out, 1, out + Long.BYTES, 0, 0, 0));
        var vm = new Table(NativeMemory.getLong(out), GET_ENV);
        check(vm.call(GET_ENV, out, JNI_VERSION));
        jni = new Table(NativeMemory.getLong(out), GET_LONG_FIELD);
        if (shared == null) check(vm.call(GET_ENV, out, JVMTI_VERSION));
        jvmti = shared == null ? new Table(NativeMemory.getLong(out), ADD_CAPABILITIES) : shared.jvmti;
        check(jvmti.call(GET_CURRENT_THREAD, out, 0));
        pushLocalFrame();
        self = newGlobalRef(NativeMemory.getLong(out));
        popLocalFrame();
        // A second reference would take the place of the first, if a downcall by itself emptied the frame.
        long first = jni.call(GET_OBJECT_CLASS, self, 0);
        if (first == jni.call(GET_OBJECT_CLASS, self, 0)) {
            throw new UnsupportedOperationException("a JNI reference does not outlast a downcall");
        }
    }

    /** Returns JVMTI's error, or 0. */
    int addSuspendCapability() {
        long capabilities = NativeMemory.allocate(CAPABILITIES_BYTES);
        NativeMemory.putInt(capabilities, CAN_SUSPEND);
        int error = (int) jvmti.call(ADD_CAPABILITIES, capabilities, 0);
        NativeMemory.free(capabilities);
        return error;
    }

    /** Returns the id of a field that the calling thread's class has. */
    long ownField(String name, String descriptor) {
        long text = NativeMemory.allocate(name.length() + descriptor.length() + 2L);
        String both = name + '\0' + descriptor;
        for (int i = 0; i < both.length(); i++) NativeMemory.putByte(text + i, (byte) both.charAt(i));
        long field = jni.call(GET_FIELD_ID, jni.call(GET_OBJECT_CLASS, self, 0), text, text + name.length() + 1, 0, 0);
        NativeMemory.free(text);
        return field;
    }

    /** Returns a reference to what the calling thread has in that field, which lasts until {@link #popLocalFrame}. */
    long readOwn(long field) {
        long local = jni.call(GET_OBJECT_FIELD, self, field);
        pushLocalFrame();
        return local;
    }

    long readLong(long object, long field) {
        return jni.call(GET_LONG_FIELD, object, field);
    }

    long newGlobalRef(long local) {
        return jni.call(NEW_GLOBAL_REF, local, 0);
    }

    /** Puts an empty frame over the present references. */
    private void pushLocalFrame() {
        var _ = jni.call(PUSH_LOCAL_FRAME, 1, 0);
    }

    /** Removes that frame. The references beneath it then last only until a native method returns. */
    void popLocalFrame() {
        var _ = jni.call(POP_LOCAL_FRAME, 0, 0);
    }

    boolean suspend(long thread) {
        return (int) jvmti.call(SUSPEND_THREAD, thread, 0) == 0;
    }

    boolean resume(long thread) {
        return (int) jvmti.call(RESUME_THREAD, thread, 0) == 0;
    }

    /** Writes the innermost frames, and returns their number, which is 0 on any error. */
    int stackTrace(long thread, long frames, int most) {
        return (int) jvmti.call(GET_STACK_TRACE, thread, 0, most, frames, out) == 0 ? NativeMemory.getInt(out) : 0;
    }

    /** Returns the descriptor of a method's class, as a C string to {@link #deallocate}, or 0. */
    long classOf(long method) {
        if ((int) jvmti.call(GET_METHOD_DECLARING_CLASS, method, out) != 0) return 0;
        pushLocalFrame();
        boolean named = (int) jvmti.call(GET_CLASS_SIGNATURE, NativeMemory.getLong(out), out) == 0;
        popLocalFrame();
        return named ? NativeMemory.getLong(out) : 0;
    }

    /** Returns the number of platform threads, whose references are at {@link #listedThreads} until {@link #popLocalFrame}. */
    int listThreads() {
        boolean listed = (int) jvmti.call(GET_ALL_THREADS, out + Long.BYTES, out) == 0;
        pushLocalFrame();
        return listed ? NativeMemory.getInt(out + Long.BYTES) : 0;
    }

    /** Returns an array to {@link #deallocate}. */
    long listedThreads() {
        return NativeMemory.getLong(out);
    }

    void deallocate(long memory) {
        var _ = jvmti.call(DEALLOCATE, memory, 0);
    }

    private static void check(long error) {
        if ((int) error != 0) throw new UnsupportedOperationException("the JVM answered with error " + (int) error);
    }
}
