package dev.treadle.internal.jdk;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A thread that can stop platform threads at HotSpot's safepoint polls, through JVMTI. Its methods are for that thread
 * alone, and none allocates, locks or loads a class once each has been called {@link #WARM_UP_CALLS} times.
 *
 * <p>Neither of the handles that JVMTI expects will do. Given a carrier, it stops nothing while the carrier is bound to a
 * virtual thread, as it is after any wait for a monitor. Given the virtual thread, it races with an unmount, whose notices
 * {@link SwitchNotices} has dropped. But JVMTI finds a thread by the address in its {@code Thread} object, and tells a
 * carrier by that object's identity. So the calls pass an <i>alias</i>: an unstarted {@code Thread} that is given the
 * carrier's address. That stops the carrier whatever it runs, with the notices or without.
 */
public abstract class ThreadControl extends Thread {
    /** The JDK compiles a method handle anew after 127 calls, which allocates. */
    public static final int WARM_UP_CALLS = 160;

    private static final String THREAD = "Ljava/lang/Thread;";
    /** A thread that calls into the JVM now and then is soon back in Java code. */
    private static final int LOOKS_FOR_JAVA = 64;

    /** Those of the JDK's classes that these threads run, and that have strings. */
    private static final List<String> JDK_CLASSES = List.of(
            "java.lang.Class",
            "java.lang.System",
            "java.lang.Thread",
            "java.lang.invoke.DirectMethodHandle",
            "java.lang.invoke.Invokers",
            "java.lang.invoke.MethodHandle",
            "java.lang.invoke.MethodHandleImpl",
            "java.lang.invoke.VarForm",
            "java.lang.invoke.VarHandle",
            "java.lang.invoke.VarHandle$AccessMode",
            "jdk.internal.foreign.AbstractMemorySegmentImpl",
            "jdk.internal.foreign.MemorySessionImpl",
            "jdk.internal.foreign.abi.SharedUtils",
            "jdk.internal.misc.Unsafe");

    // JNI reads these two.
    private final Thread alias = new Thread(null, null, "treadle-alias", 0, false);

    @SuppressWarnings("unused")
    private @Nullable Thread examined;

    private @Nullable Link link;

    private record Link(
            Jvmti jvmti, JavaThreads threads, StopSites sites, long alias, long examinedField, long addressField) {}

    /** JVMTI gives the capability to one environment at a time. */
    public static final class CapabilityTakenException extends Exception {
        private static final long serialVersionUID = 1;
    }

    @SuppressWarnings("this-escape") // Only to Thread's own setters.
    protected ThreadControl(ThreadGroup group, String name) {
        super(group, null, name, 0, false);
        setDaemon(true);
        setContextClassLoader(null);
        alias.setContextClassLoader(null);
    }

    /**
     * Comes first. It throws a {@link RuntimeException} or a {@link LinkageError} on a JVM that does not fit.
     *
     * @param leader a thread that has connected already, whose environment this one shares, or null to take the capability
     */
    protected final void connect(@Nullable ThreadControl leader) throws CapabilityTakenException {
        try {
            var jvmti = new Jvmti(leader == null ? null : leader.link().jvmti());
            JavaThreads threads =
                    leader == null ? new JavaThreads() : leader.link().threads();
            int error = leader == null ? jvmti.addSuspendCapability() : 0;
            if (error == Jvmti.NOT_AVAILABLE) throw new CapabilityTakenException();
            if (error != 0) throw new UnsupportedOperationException("JVMTI answered with error " + error);
            if (leader == null) {
                StringConstants.resolve(
                        getClass(),
                        ThreadControl.class,
                        Jvmti.class,
                        NativeCall.class,
                        JavaThreads.class,
                        VirtualThreads.class,
                        Stacks.class);
                for (String name : JDK_CLASSES) StringConstants.resolve(JavaBase.load(name));
            }
            long aliasReference = jvmti.newGlobalRef(jvmti.readOwn(jvmti.ownField("alias", THREAD)));
            jvmti.popLocalFrame();
            link = new Link(
                    jvmti,
                    threads,
                    new StopSites(jvmti),
                    aliasReference,
                    jvmti.ownField("examined", THREAD),
                    jvmti.ownField("eetop", "J"));
        } catch (CapabilityTakenException e) {
            throw e;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Tells whether compiled counted loops have polls, which by default they lack under Serial and Parallel. */
    protected static boolean countedLoopsPoll() {
        try {
            return VmStructs.isFlagOn("UseCountedLoopSafepoints");
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Returns what the other methods take for a platform thread, or 0 if it is not alive. */
    protected final long addressOf(Thread platform) {
        return link().threads().addressOf(platform);
    }

    protected final boolean runsJava(long thread) {
        for (int i = 0; i < LOOKS_FOR_JAVA; i++) {
            if (link().threads().isInJava(thread)) return true;
            Thread.onSpinWait();
        }
        return false;
    }

    /** Returns once the thread has reached a poll, or is outside Java code. Meanwhile no transition can begin. */
    protected final boolean suspendThread(long thread) {
        link().threads().setAddress(alias, thread);
        boolean suspended = link().jvmti().suspend(link().alias());
        link().threads().setAddress(alias, 0);
        return suspended;
    }

    /** First waits for every thread's transition to end. */
    protected final boolean resumeThread(long thread) {
        link().threads().setAddress(alias, thread);
        boolean resumed = link().jvmti().resume(link().alias());
        link().threads().setAddress(alias, 0);
        return resumed;
    }

    /** Tells whether a suspended carrier is in a place where it may stay, given what it has mounted. */
    protected final boolean mayStay(long carrier, Thread mounted) {
        Link own = link();
        if (own.threads().isInTransition(carrier) || own.threads().isInNative(carrier)) return false;
        examined = mounted;
        long reference = own.jvmti().readOwn(own.examinedField());
        examined = null;
        boolean safe = own.sites().mayStay(reference);
        own.jvmti().popLocalFrame();
        return safe;
    }

    /** Lets a {@link #resumeThread} on another thread go on, although transitions have not ended. */
    protected final void hideTransitions() {
        Jvmti jvmti = link().jvmti();
        JavaThreads threads = link().threads();
        int count = jvmti.listThreads();
        long list = jvmti.listedThreads();
        for (int i = 0; i < count; i++) {
            long reference = NativeMemory.getLong(list + (long) i * Long.BYTES);
            long thread = jvmti.readLong(reference, link().addressField());
            // The second read shows that the thread had not ended, and its memory been reused, before the first.
            if (thread != 0
                    && threads.isInTransition(thread)
                    && jvmti.readLong(reference, link().addressField()) == thread) {
                threads.hideTransition(thread);
            }
        }
        jvmti.popLocalFrame();
        if (count > 0) jvmti.deallocate(list);
    }

    /** Warms up what {@link #hideTransitions} does only when there is one to hide. */
    protected final void hideOwnTransition() {
        link().threads().hideTransition(addressOf(this));
    }

    @SuppressWarnings("NullAway") // It has connected.
    private Link link() {
        return link;
    }
}
