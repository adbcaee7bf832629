package dev.treadle.internal.capability;

import static dev.treadle.internal.capability.Capability.Need.OPTIONAL;
import static dev.treadle.internal.capability.Capability.Need.REQUIRED;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.jdk.Adoption;
import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.jdk.ClassArchives;
import dev.treadle.internal.jdk.Downcalls;
import dev.treadle.internal.jdk.FirstVirtualThread;
import dev.treadle.internal.jdk.GarbageCollections;
import dev.treadle.internal.jdk.GcPauseCounter;
import dev.treadle.internal.jdk.Handles;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JavaLauncher;
import dev.treadle.internal.jdk.JdkExecutors;
import dev.treadle.internal.jdk.JdkFrames;
import dev.treadle.internal.jdk.JdkMonitoring;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.JdkPollers;
import dev.treadle.internal.jdk.JdkRoots;
import dev.treadle.internal.jdk.JdkSockets;
import dev.treadle.internal.jdk.JdkThreads;
import dev.treadle.internal.jdk.JdkTimeouts;
import dev.treadle.internal.jdk.JfrOptions;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.MBeanServerHook;
import dev.treadle.internal.jdk.MainGoroutine;
import dev.treadle.internal.jdk.ManualStart;
import dev.treadle.internal.jdk.NativeCall;
import dev.treadle.internal.jdk.NativeMemory;
import dev.treadle.internal.jdk.OwnStack;
import dev.treadle.internal.jdk.Prefetch;
import dev.treadle.internal.jdk.RecordField;
import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.jdk.SelfTest;
import dev.treadle.internal.jdk.SignalTrap;
import dev.treadle.internal.jdk.SocketIdentity;
import dev.treadle.internal.jdk.SpinHint;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.SwitchNotices;
import dev.treadle.internal.jdk.Synchronizers;
import dev.treadle.internal.jdk.ThisProcess;
import dev.treadle.internal.jdk.ThreadControl;
import dev.treadle.internal.jdk.ThreadPrint;
import dev.treadle.internal.jdk.ThreadTasks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.Affinity;
import dev.treadle.internal.os.KernelPoller;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.NativeThreads;
import dev.treadle.internal.os.TcpSockets;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.os.UnixListener;
import java.util.List;

/**
 * Everything that Treadle needs from the JDK's internals and from the system. Each row names the classes that hold its private
 * names or system calls, and a test of them. {@link CapabilityReport} runs all the tests.
 *
 * <p>A program binds each capability when it first needs it, and loads this table only to warn of one that does not fit.
 */
public enum Capability {
    JAVA_BASE(REQUIRED, "access to java.base", "nothing runs", SelfTests::javaBase, JavaBase.class, Handles.class),
    SCHEDULER_HOOK(REQUIRED, "the hook for schedulers", "no goroutine runs", SelfTest::check, VirtualThreads.class),
    ADOPTION(
            REQUIRED,
            "adoption",
            "the agent cannot take virtual threads",
            SelfTests::adoption,
            JdkPatches.class,
            Adoption.class,
            FirstVirtualThread.class,
            JdkMonitoring.class,
            ClassArchives.class),
    TIMEOUTS(REQUIRED, "the hook for timeouts", "no scheduler starts", SelfTests::timeouts, JdkTimeouts.class),
    CARRIER_WAITS(REQUIRED, "waiting on a carrier", "no scheduler starts", CarrierWaits::prepare, CarrierWaits.class),
    STACK_GUARD(
            REQUIRED, "the stack guard", "an overflow can corrupt a queue", SelfTests::stackGuard, StackGuard.class),
    LOCK_OWNERS(REQUIRED, "the owners of locks", "no scheduler starts", SelfTests::lockOwners, Locks.class),
    STACKS(REQUIRED, "reading stacks", "no scheduler starts", SelfTests::stacks, Stacks.class, OwnStack.class),
    MANUAL_START(
            REQUIRED,
            "starting without memory",
            "timers and contexts start no tasks",
            SelfTests::manualStart,
            ManualStart.class),
    RECORD_FIELDS(REQUIRED, "filling in records", "channels fail", SelfTests::recordFields, RecordField.class),
    SCOPED_VALUES(
            REQUIRED,
            "passing on scoped values",
            "Go.run and groups start no tasks",
            SelfTests::scopedValues,
            ScopedValues.class),

    FAST_SWITCHES(
            OPTIONAL,
            "the patch that speeds up switches",
            "each switch notifies JVMTI",
            SelfTests::fastSwitches,
            SwitchNotices.class),
    SPIN_HINT(
            OPTIONAL,
            "the hint against spinning",
            "hand-offs through SynchronousQueue and Exchanger are slower",
            SelfTests::spinHint,
            SpinHint.class),
    PREFETCH(OPTIONAL, "prefetching", "many timers at once fire more slowly", SelfTests::prefetch, Prefetch.class),
    NATIVE_CALLS(
            OPTIONAL,
            "native calls",
            "what needs them is left out too",
            SelfTests::nativeCalls,
            Downcalls.class,
            NativeCall.class,
            NativeMemory.class),
    NETPOLLER(
            OPTIONAL,
            "the netpoller",
            "the JDK's pollers serve sockets",
            SelfTests::netpoller,
            JdkPollers.class,
            JdkSockets.class,
            KernelPoller.class),
    SOCKET_IDENTITY(
            OPTIONAL,
            "arming a socket once",
            "each wait costs a system call",
            SelfTests::socketIdentity,
            SocketIdentity.class),
    SUSPENSION(
            OPTIONAL,
            "suspension",
            "a goroutine that does not give way is only detached",
            SelfTests::suspension,
            ThreadControl.class),
    THREAD_PROBE(
            OPTIONAL,
            "the kernel's view of threads",
            "sysmon notices blocked threads later",
            SelfTests::threadProbe,
            ThreadProbe.class),
    KERNEL_SLICES(
            OPTIONAL,
            "kernel slices",
            "sysmon waits longer for a busy core",
            SelfTests::kernelSlices,
            KernelSlice.class),
    AFFINITY(OPTIONAL, "the CPU affinity", "the JVM's count of CPUs is used", SelfTests::affinity, Affinity.class),
    ALLOCATIONS(
            OPTIONAL,
            "allocation counts",
            "the policy learns of a short heap only from collections",
            SelfTests::allocations,
            Allocations.class),
    COLLECTIONS(OPTIONAL, "notice of collections", "Pool fails", SelfTests::collections, GarbageCollections.class),
    LAUNCHER(
            OPTIONAL,
            "the launcher",
            "treadle run fails",
            SelfTests::launcher,
            JavaLauncher.class,
            MainGoroutine.class),
    CONTROL_SOCKET(
            OPTIONAL,
            "the control socket",
            "treadle's commands may not reach the program",
            SelfTests::controlSocket,
            UnixListener.class,
            ThisProcess.class),
    SIGNALS(OPTIONAL, "trapping signals", "withShutdownSignals fails", SelfTests::signals, SignalTrap.class),
    MXBEAN(OPTIONAL, "the MXBean", "treadle.jmx does nothing", SelfTests::platformServer, MBeanServerHook.class),
    TRACING(
            OPTIONAL,
            "pauses and task names",
            "recording a trace fails",
            SelfTests::tracing,
            GcPauseCounter.class,
            ThreadTasks.class),
    JFR_STACK_DEPTH(
            OPTIONAL,
            "deep stacks in JFR",
            "a CPU profile has 64 frames of each stack",
            SelfTests::jfrStackDepth,
            JfrOptions.class),
    ROOTS(OPTIONAL, "the JDK's roots", "searches for leaks and deadlocks fail", SelfTests::roots, JdkRoots.class),
    FRAME_NAMES(
            OPTIONAL,
            "the names of the JDK's frames",
            "dumps and the doctor misname waits",
            SelfTests::frameNames,
            JdkFrames.class),
    WAIT_OWNERS(
            OPTIONAL,
            "readers, joins and executors",
            "the wait graph has only monitors and locks",
            SelfTests::waitOwners,
            Synchronizers.class,
            JdkExecutors.class),
    THREAD_PRINT(
            OPTIONAL,
            "the JVM's print of its threads",
            "the wait graph lacks initializers and mounted goroutines' monitors",
            SelfTests::threadPrint,
            ThreadPrint.class),
    TCP_STATE(
            OPTIONAL,
            "the state of connections",
            "the doctor knows a wait for a server only by its stack",
            SelfTests::tcpState,
            TcpSockets.class),
    THREAD_NAMES(
            OPTIONAL,
            "the names of the JDK's threads",
            "no deadlock is reported",
            SelfTests::threadNames,
            JdkThreads.class,
            NativeThreads.class);

    /** Whether goroutines run without it. */
    enum Need {
        REQUIRED,
        OPTIONAL
    }

    /** Throws if the capability does not fit. It may change the JVM for good. */
    interface Check {
        void run() throws Throwable;
    }

    final Need need;
    final String title;
    final String without;

    @SuppressWarnings("ImmutableEnumChecker") // Each is a reference to a static method.
    final Check selfTest;

    @SuppressWarnings("ImmutableEnumChecker")
    final List<Class<?>> holders;

    Capability(Need need, String title, String without, Check selfTest, Class<?>... holders) {
        this.need = need;
        this.title = title;
        this.without = without;
        this.selfTest = selfTest;
        this.holders = List.of(holders);
    }

    /** Says on standard error that the program goes on without it. */
    public void warnLeftOut(Throwable problem) {
        StandardError.warn("leaving out " + title + ", which does not fit this JVM ("
                + Text.inert(rootCause(problem).toString()) + "). Without it, " + without + ".");
    }

    static Throwable rootCause(Throwable problem) {
        Throwable cause = problem;
        while (cause.getCause() != null) cause = cause.getCause();
        return cause;
    }
}
