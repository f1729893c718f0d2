#include "reports/json/listings_json.h"

#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, WorkloadSummary& workload) {
  field("name", workload.name);
  field("parameters", workload.parameters);
  field("description", workload.description);
  field("batch", workload.batch);
  field("input", workload.input);
  field("loss", workload.loss);
  field("optimizer", workload.optimizer);
  field("variables", workload.variables);
}

std::string workloads_json(const std::vector<WorkloadSummary>& workloads) {
  return json_text(encode(workloads), 1) + "\n";
}

std::string devices_json(const std::vector<DeviceSummary>& devices) {
  const auto known = [](double figure) { return figure > 0 ? Json(figure) : Json(); };
  Json list = Json::array();
  for (const DeviceSummary& device : devices) {
    const auto& gpu = device.model;
    Json entry = encode(
        device.present ? device.present->device
                       : DeviceInfo{.kind = "cuda",
                                    .name = gpu->name,
                                    .compute_capability = gpu->capability_text(),
                                    .processors = gpu->processors,
                                    .memory_bytes = static_cast<std::uint64_t>(gpu->memory_gb * (1 << 30))});
    entry["precisions"] = encode(device.precisions);
    if (device.present) entry["software"] = encode(device.present->software);
    if (device.measured_gb_s)
      entry["measured"] = {{"gemm_tflops", encode(device.measured_tflops)},
                           {"copy_gb_s", *device.measured_gb_s}};
    if (gpu) {
      const SoftwareNeeds needs = software_needs(*gpu);
      entry["architecture"] = gpu->architecture();
      entry["listed"] = gpu->listed;
      for (const auto& precision : device.precisions)
        entry["peak_tflops"][name_of(precision.first)] = known(gpu->peak_tflops(precision.first));
      entry["peak_tflops"]["fp8"] = known(gpu->fp8_tflops);
      entry["power_w"] = known(gpu->power_w);
      entry["l2_mb"] = known(gpu->l2_mb);
      entry["bandwidth_gb_s"] = known(gpu->bandwidth_gb_s);
      entry["needs"] = {{"toolkit", needs.toolkit}, {"cudnn", needs.cudnn}, {"driver", needs.driver}};
      entry["figures_from"] = gpu->source;
      entry["not_from_nvidia"] = gpu->not_from_nvidia;
    }
    list.push_back(entry);
  }
  return json_text(list, 1) + "\n";
}

}  // namespace ampbench
