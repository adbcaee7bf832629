package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The fields of HotSpot's {@code JavaThread}, its own record of a platform thread, that suspension depends on. */
final class JavaThreads {
    // From JavaThreadState. The state between two others is one more than the first.
    private static final int IN_NATIVE = 4;
    private static final int IN_JAVA = 8;
    private static final int BLOCKED = 10;

    /** The flags of a transition follow {@code _terminated} within this many bytes. */
    private static final int SEARCHED_BYTES = 24;

    private final VarHandle address;
    private final long state;
    private final long inTransition;
    private final long transitionMark;

    /** Needs JVMTI's notices to be on. HotSpot's table leaves out two of the fields, so this watches them change. */
    JavaThreads() throws Throwable {
        address = JavaBase.lookupIn(Thread.class).findVarHandle(Thread.class, "eetop", long.class);
        long stateField = VmStructs.offset("JavaThread", "_thread_state");
        state = stateField + (ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? Integer.BYTES - 1 : 0);
        long start = VmStructs.offset("JavaThread", "_terminated");
        long self = addressOf(Thread.currentThread());
        int changed = stateField < 0 || start < 0 ? 0 : bytesSetByTransition(self + start);
        if (Integer.bitCount(changed) != 2 || !isInJavaOrCallsVm(self)) {
            throw new UnsupportedOperationException("this JVM's threads are not laid out as Treadle knows them");
        }
        inTransition = start + Integer.numberOfTrailingZeros(changed);
        transitionMark = start + Integer.numberOfTrailingZeros(Integer.highestOneBit(changed));
    }

    /** An interpreted read of memory is a call into the JVM, which has a state of its own. */
    private boolean isInJavaOrCallsVm(long thread) {
        int seen = NativeMemory.getByte(thread + state);
        return seen > IN_NATIVE && seen <= IN_JAVA;
    }

    private static int bytesSetByTransition(long from) throws Throwable {
        Class<?> type = JavaBase.load("java.lang.VirtualThread");
        Lookup lookup = JavaBase.lookupIn(type);
        MethodHandle begin = lookup.findVirtual(type, "notifyJvmtiMount", methodType(void.class, boolean.class));
        MethodHandle end = lookup.findVirtual(type, "notifyJvmtiUnmount", methodType(void.class, boolean.class));
        Thread never = Thread.ofVirtual().unstarted(Thread.currentThread());
        int before = bytesThatAreOne(from);
        begin.invoke(never, true);
        try {
            return bytesThatAreOne(from) & ~before;
        } finally {
            end.invoke(never, false);
        }
    }

    private static int bytesThatAreOne(long from) {
        int ones = 0;
        for (int i = 0; i < SEARCHED_BYTES; i++) ones |= NativeMemory.getByte(from + i) == 1 ? 1 << i : 0;
        return ones;
    }

    /** Returns 0 unless the thread is alive. */
    long addressOf(Thread thread) {
        return (long) address.getVolatile(thread);
    }

    void setAddress(Thread thread, long value) {
        address.setVolatile(thread, value);
    }

    /** Also true of one that is stopped at a poll, or has been resumed and still waits for a core. */
    boolean isInJava(long thread) {
        int seen = NativeMemory.getByte(thread + state);
        return seen == IN_JAVA || seen == BLOCKED;
    }

    boolean isInNative(long thread) {
        return NativeMemory.getByte(thread + state) == IN_NATIVE;
    }

    /** Tells whether it is mounting or unmounting a virtual thread, as JVMTI sees it. */
    boolean isInTransition(long thread) {
        return NativeMemory.getByte(thread + inTransition) == 1;
    }

    /** Keeps JVMTI from waiting for the end of this thread's present transition. */
    void hideTransition(long thread) {
        NativeMemory.putByte(thread + transitionMark, (byte) 0);
    }
}
