package dev.treadle.internal.boot;
import dev.treadle.internal.jdk.Stacks.JvmLocks;

import dev.treadle.internal.config.Portable;
import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/**
 * Loads beforehand what Ms and sysmon use. One that loaded a class could wait for a class loader's lock, held by a goroutine
 * that needs it. {@code ClassLoadingIT} finds what is missing here.
 */
public final class Preloading {
    /** Below {@code dev.treadle.internal}, and by name, since many are private to their packages. */
    private static final String[] CLASSES = {
        "account.CpuMeter",
        "sched.Membership",
        "sched.SchedulerCore$1",
        "config.Invariants",
        "config.StandardError",
        "jdk.JdkPatches",
        "jdk.Locks",
        "jdk.OwnStack",
        "jdk.Prefetch",
        "jdk.ScopedValues",
        "jdk.Stacks$JvmLocks",
        "os.KernelSlice",
        "os.PortableProbe", // For an M that starts while no file can be opened.
        "os.ServiceThread",
        "poll.Netpoller",
        "sched.HandOffHint",
        "sched.Inspector",
        "sched.Inspector$Activity",
        "sched.Inspector$Delay",
        "sched.Lease",
        "sched.Lifecycle$Count",
        "sched.Lingering",
        "sched.LongJob",
        "sched.Machine",
        "sched.MachinePool$Entry",
        "sched.MachinePool$Totals",
        "sched.Observer$Absence",
        "sched.Observers",
        "sched.Parking",
        "sched.Preemption",
        "sched.QueueListener$Place",
        "sched.Registry$Cursor",
        "sched.Registry$Page",
        "sched.Registry$WeakEntry",
        "sched.Routine",
        "sched.TurnAccounting",
        "sched.WaitReason",
        "sched.WorkStealer",
        "sched.YieldState",
        "sched.YieldState$Reason",
        "sysmon.AllocationMeter",
        "sysmon.BlockedMachines$Call",
        "sysmon.MachineRecord",
        "sysmon.PreemptedMachines$Entry",
        "sysmon.PreemptedMachines$Warning",
        "sysmon.Preemptor$Heir",
        "sysmon.SchedDetail",
        "sysmon.SchedulerSnapshot",
        "sysmon.Suspender",
        "timer.CoarseClock",
        "timer.Timer"
    };

    private Preloading() {}

    /** Has another core read and verify the scheduler's classes. It initializes none, so it changes nothing but the time. */
    public static void readAhead() {
        try {
            if (Runtime.getRuntime().availableProcessors() > 1) ServiceThread.start("treadle-preload", new ReadAhead());
        } catch (OutOfMemoryError noThread) {
            // The first virtual thread waits longer.
        }
    }

    private static final class ReadAhead implements Runnable {
        @Override
        public void run() {
            var seen = new HashSet<Class<?>>();
            try {
                for (String name : CLASSES)
                    link(Class.forName("dev.treadle.internal." + name, false, Preloading.class.getClassLoader()), seen);
            } catch (ClassNotFoundException | LinkageError | OutOfMemoryError e) {
                // Whoever needs the class meets the same, and reports it.
            }
        }

        /** Asking for the fields links a class, and loads their types: the parts that it is made of. */
        private static void link(Class<?> type, Set<Class<?>> seen) {
            if (!type.getName().startsWith("dev.treadle.internal.") || !seen.add(type)) return;
            for (Field field : type.getDeclaredFields()) link(field.getType(), seen);
        }
    }

    static void loadWhatMachinesNeed() {
        // The first use of a JDK class calls our loader too, which throws on a full heap, perhaps under a lock.
        for (String name : List.of(
                "java.lang.Math", "java.util.Objects", "java.lang.OutOfMemoryError", "java.lang.StackOverflowError")) {
            load(name);
        }
        for (String name : CLASSES) load("dev.treadle.internal." + name);
        if (Observers.isAnyOn()) load(Stacks.class.getName());
        var _ = StackGuard.suffices();
        Locks.prepare();
        CarrierWaits.prepare();
        var _ = new TreeMap<Long, Routine>().values().iterator(); // For SchedDetail.
        var _ = Allocations.of(Thread.currentThread());
        var _ = ThreadProbe.ofCurrentThread(Portable.PROBE.isOn());
    }

    private static void load(String name) {
        try {
            Class.forName(name);
        } catch (ClassNotFoundException e) {
            throw new LinkageError("Treadle's jar is incomplete", e);
        }
    }
}
