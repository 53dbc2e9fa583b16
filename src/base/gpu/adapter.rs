//! Finds a graphics adapter, and says what it is.

use geometry::error::{Error, Result};

use super::name::AdapterName;

pub(crate) const INSTALL_HELP: &str = "install a Vulkan driver (on Debian: mesa-vulkan-drivers \
    libvulkan1 libxkbcommon-x11-0); without one, `collision-lab run` works with boids.device = \"cpu\" and any other scene";

pub(crate) struct Adapter(pub wgpu::Adapter);

impl Adapter {
    pub fn find() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let found = pollster::block_on(instance.request_adapter(&options));
        found
            .map(Self)
            .map_err(|_| Error::device("there is no graphics adapter").with_help(INSTALL_HELP))
    }

    pub fn name(&self) -> AdapterName {
        let about = self.0.get_info();
        AdapterName { name: about.name, is_software: about.device_type == wgpu::DeviceType::Cpu }
    }
}
