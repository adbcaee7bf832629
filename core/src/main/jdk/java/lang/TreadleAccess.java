package java.lang;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.function.Consumer;

/** Treadle's way into {@code java.base}. Only code to which {@code java.lang} is open can reach it. */
final class TreadleAccess implements Consumer<Module> {
    static final Lookup LOOKUP = MethodHandles.lookup();
    static final Consumer<Module> UNSAFE_EXPORTER = new TreadleAccess();

    private TreadleAccess() {}

    @Override
    public void accept(Module module) {
        Object.class.getModule().implAddExports("jdk.internal.misc", module);
    }
}
