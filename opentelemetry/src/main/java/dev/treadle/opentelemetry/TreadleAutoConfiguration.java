package dev.treadle.opentelemetry;

import io.opentelemetry.sdk.autoconfigure.spi.AutoConfigurationCustomizer;
import io.opentelemetry.sdk.autoconfigure.spi.AutoConfigurationCustomizerProvider;

/** Adds a {@link TreadleSpanProcessor}. OpenTelemetry's Java agent and the SDK's autoconfiguration load it as a service. */
public final class TreadleAutoConfiguration implements AutoConfigurationCustomizerProvider {
    /** For the service loader. */
    public TreadleAutoConfiguration() {}

    @Override
    public void customize(AutoConfigurationCustomizer customizer) {
        customizer.addTracerProviderCustomizer(
                (tracing, settings) -> tracing.addSpanProcessor(new TreadleSpanProcessor()));
    }
}
