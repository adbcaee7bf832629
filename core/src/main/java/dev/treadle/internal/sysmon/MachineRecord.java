package dev.treadle.internal.sysmon;

import dev.treadle.internal.account.CpuMeter;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.SystemMonitor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What sysmon keeps for one M. */
final class MachineRecord implements SystemMonitor.MachineWatch, LongSupplier {
    final BlockedMachines.Call call;
    final PreemptedMachines.Entry preemption;
    final AllocationMeter allocations;

    private final Machine machine;
    private final Sysmon sysmon;

    /** Set once, as the thread starts. */
    private volatile @Nullable ThreadProbe probe;

    /** A copy for the M's CPU meter, whose lock guards it. */
    private volatile @Nullable ThreadProbe meterProbe;

    /** Made by sysmon, before it first asks for one. */
    private volatile @Nullable Suspension suspension;

    /** The M sets this when it asks for a short {@link KernelSlice}, and sysmon takes that back. */
    private volatile boolean hasShortSlice;

    MachineRecord(Machine machine, Sysmon sysmon) {
        this.machine = machine;
        this.sysmon = sysmon;
        this.call = new BlockedMachines.Call(machine);
        this.preemption = new PreemptedMachines.Entry(machine);
        this.allocations = new AllocationMeter(machine, sysmon);
    }

    static MachineRecord of(Machine machine) {
        return (MachineRecord) machine.watch();
    }

    @Nullable
    ThreadProbe probe() {
        return probe;
    }

    @Nullable
    Suspension suspension() {
        return suspension;
    }

    /** Allocates, so it comes before the policy's lock is taken. */
    void prepareSuspension() {
        ThreadProbe own = probe;
        if (suspension == null && own != null) suspension = new Suspension(machine, own.copy(), sysmon.heartbeat);
    }

    /** The M works now, and others must be able to get its core. */
    void restoreKernelSlice() {
        ThreadProbe own = probe;
        if (!hasShortSlice || own == null) return;
        own.setSlice(KernelSlice.USUAL);
        hasShortSlice = false;
    }

    @Override
    public void attachToCurrentThread() {
        if (probe != null) return;
        ThreadProbe own = ThreadProbe.ofCurrentThread(Portable.PROBE.isOn());
        meterProbe = own.copy();
        probe = own;
    }

    @Override
    public LongSupplier cpuClock() {
        return this;
    }

    @Override
    public long getAsLong() {
        ThreadProbe own = meterProbe;
        return own == null ? CpuMeter.NO_READING : own.cpuNanos();
    }

    /** It must get a job's core as soon as it is woken. */
    @Override
    public void waitsBesideJobs() {
        if (hasShortSlice || !KernelSlice.isLinked()) return;
        hasShortSlice = true;
        KernelSlice.set(0, KernelSlice.SHORTEST_NANOS);
    }

    @Override
    public void requestStop(Thread goroutine) {
        Suspension own = suspension;
        Suspender suspender = Suspender.ifReady();
        if (own != null && suspender != null) own.requestStop(goroutine, suspender);
    }

    @Override
    public void release() {
        Suspension own = suspension;
        if (own != null) own.release();
    }

    @Override
    public boolean isSuspended() {
        Suspension own = suspension;
        return own != null && own.staysStopped();
    }
}
