package dev.treadle.internal.boot;

import dev.treadle.internal.config.Portable;
import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import java.util.List;
import java.util.TreeMap;

/**
 * Loads beforehand what Ms and sysmon use. One that loaded a class could wait for a class loader's lock, held by a goroutine
 * that needs it. {@code ClassLoadingIT} finds what is missing here.
 */
final class Preloading {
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
