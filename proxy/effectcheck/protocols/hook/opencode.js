// Written by `effectcheck wrap --hooks`, and removed by `effectcheck unwrap`.
const SETTINGS = __SETTINGS__

export const EffectCheck = async () => ({})
